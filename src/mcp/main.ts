import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { BuiltInServer } from '../domain/mcp.ts';
import { addProjectTools } from './project-tools.ts';
import { addSkillTools } from './skill-tools.ts';

// It runs inside a sandbox, as the agent's own user, so it is trusted no more than the agent.
const [name, workspace, catalogue, proposals] = process.argv.slice(2) as [
  BuiltInServer,
  string,
  string,
  string,
];
const server = new McpServer({ name, version: '1' });
if (name === 'skill-catalog') addSkillTools(server, { workspace, catalogue, proposals });
else addProjectTools(server, workspace);
void server.connect(new StdioServerTransport());
