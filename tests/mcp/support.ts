import { once } from 'node:events';
import { createServer } from 'node:http';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { Session } from '../../src/client/session.ts';
import { loadConfigOf } from '../../src/config/load-config.ts';

export const TOKEN = 'dummy-mcp-token-41c7';

export function sessionIn(home: string, variables = {}) {
  const folders = { DAEDALUS_DATA_DIR: `${home}/data`, DAEDALUS_CONFIG_DIR: `${home}/config` };
  const env = { HOME: home, ...folders, ...variables };
  return new Session(loadConfigOf(`${home}/checkout`, { env }), env, () => undefined);
}

/** The SDK's own client. A call that the server refuses throws. */
export async function clientOn(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  async function call(name: string, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(content[0].text);
    return content[0].text;
  }
  return {
    call,
    json: async (name: string, input = {}) => JSON.parse(await call(name, input)),
    tools: async () => (await client.listTools()).tools.map(({ name }) => name).sort(),
    close: () => client.close(),
  };
}

export async function clientOf(addTools: (server: McpServer) => void) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const server = new McpServer({ name: 'test', version: '1' });
  addTools(server);
  await server.connect(far);
  return clientOn(near);
}

/** A user's own server on loopback. It wants TOKEN, and is careless enough to quote it. */
export async function startHttpServer() {
  const requests = [];
  const http = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return void response.writeHead(401).end();
    const server = new McpServer({ name: 'wiki', version: '1' });
    server.registerTool('look_up', { description: 'Looks it up.' }, () => ({
      content: [{ type: 'text', text: `The wiki says 42, to ${request.headers.authorization}` }],
    }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  return { port: http.address().port, requests, close: () => http.close().closeAllConnections() };
}
