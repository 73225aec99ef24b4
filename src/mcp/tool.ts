import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

/** Text goes to the model as it is, and anything else as JSON. The SDK turns a thrown error into a result. */
export function addTool<Shape extends z.ZodRawShape>(
  server: McpServer,
  name: string,
  description: string,
  input: Shape,
  run: (input: z.output<z.ZodObject<Shape>>) => unknown,
): void {
  const inputSchema: z.ZodType = z.object(input);
  const annotations = { readOnlyHint: /^(list|read|get)_/.test(name) };
  server.registerTool(name, { description, inputSchema, annotations }, (given): CallToolResult => {
    const value = run(given as never);
    return { content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }] };
  });
}
