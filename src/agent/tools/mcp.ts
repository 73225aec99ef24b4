import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { CallToolResult, Tool as Offered } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../domain/errors.ts';
import type { McpServer, McpServers } from '../../domain/mcp.ts';
import { clipMiddle } from '../../domain/text.ts';
import type { Tool } from './tool.ts';

const CALL_LIMIT_MS = 10 * 60_000;
const MAX_RESULT_CHARACTERS = 60_000;

function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    return part.type === 'resource' && 'text' in part.resource
      ? part.resource.text
      : `[${part.type} left out]`;
  });
  return clipMiddle(parts.join('\n') || JSON.stringify(structuredContent ?? {}), MAX_RESULT_CHARACTERS);
}

function toolOf(server: string, client: Client, { name, description, inputSchema }: Offered): Tool {
  // Claude Code's name for it, so that one prompt suits both.
  const fullName = `mcp__${server}__${name}`.replace(/[^\w-]/g, '_');
  return {
    definition: { name: fullName, description, input_schema: inputSchema },
    prepare: (input) =>
      Promise.resolve({
        subject: name,
        async run(signal) {
          const call = { name, arguments: input as Record<string, unknown> };
          const result = (await client.callTool(call, undefined, {
            signal,
            timeout: CALL_LIMIT_MS,
          })) as CallToolResult;
          return { content: textOf(result), summary: '', failed: result.isError };
        },
      }),
  };
}

async function toolsOf(name: string, server: McpServer, env: NodeJS.ProcessEnv): Promise<Tool[]> {
  const client = new Client({ name: 'daedalus', version: '1' });
  await client.connect(
    server.type === 'stdio'
      ? new StdioClientTransport({ ...server, env: { ...(env as Record<string, string>), ...server.env } })
      : new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: server.headers } }),
  );
  const offered: Offered[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.listTools({ cursor });
    offered.push(...page.tools);
    cursor = page.nextCursor;
  } while (cursor);
  return offered.map((tool) => toolOf(name, client, tool));
}

/** The agent goes on without a server that does not start, and `onFault` is told. */
export async function mcpTools(
  servers: McpServers,
  env: NodeJS.ProcessEnv,
  onFault: (text: string) => void,
): Promise<Tool[]> {
  const lists = Object.entries(servers).map(([name, server]) =>
    toolsOf(name, server, env).catch((error: unknown) => {
      onFault(`The MCP server ${name} did not start: ${messageOf(error)}`);
      return [];
    }),
  );
  return (await Promise.all(lists)).flat();
}
