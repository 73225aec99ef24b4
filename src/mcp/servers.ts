import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Variables } from '../config/config.ts';
import { readJsonFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import type { McpServer, McpServers } from '../domain/mcp.ts';
import { namesIn } from '../util/folder-names.ts';

const REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}/g;
const HOST_FROM_A_CONTAINER = 'host.docker.internal';

const values = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));
const stdioSchema = z.object({
  type: z.literal('stdio', 'The type must be stdio or http').default('stdio'),
  command: z.string('A server needs a command, or a url').min(1),
  args: z.array(z.string()).default([]),
  env: values.default({}),
});
const httpSchema = z.object({
  type: z
    .enum(['http', 'streamable-http'], 'With a url, the type must be http')
    .optional()
    .transform(() => 'http' as const),
  url: z.string(),
  headers: values.default({}),
});
const fileSchema = z.looseObject({
  mcpServers: z
    .record(
      z.string(),
      z.looseObject({ type: z.string().trim().toLowerCase().optional(), disabled: z.boolean().optional() }),
    )
    .optional(),
});

function check<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new InputError(`${where}: ${z.prettifyError(result.error)}`);
  return result.data;
}

/** A server that is `disabled` stands as undefined, so that it hides one of its name in an earlier file. */
function readFile(file: string): [string, McpServer | undefined][] {
  const { mcpServers, ...others } = check(fileSchema, readJsonFile(file) ?? {}, file);
  // Claude Code keeps much else in a claude.json.
  if (!mcpServers && Object.keys(others).length > 0 && !file.endsWith('/claude.json'))
    throw new InputError(`${file} has no "mcpServers". Put the servers under that key.`);
  return Object.entries(mcpServers ?? {}).map(([name, entry]) => {
    if (!/^[\w-]+$/.test(name))
      throw new InputError(`${file}: name the server ${name} with letters, digits, - and _ only.`);
    const schema = 'url' in entry ? httpSchema : stdioSchema;
    return [name, entry.disabled ? undefined : check<McpServer>(schema, entry, `${file}, server ${name}`)];
  });
}

function projectServersFile(configDir: string, project: string): string {
  return join(configDir, 'mcp', `${project.replaceAll('/', '%2F')}.json`);
}

export async function moveProjectServers(configDir: string, from: string, to: string): Promise<void> {
  const [source, target] = [projectServersFile(configDir, from), projectServersFile(configDir, to)];
  if (!existsSync(source)) return;
  if (existsSync(target)) throw new InputError(`${target} exists. Delete it, or pick another name.`);
  await rename(source, target);
}

/** The user's own servers for a project, as they are written. No file of the project itself is read. */
export function readServers(configDir: string, project: string): Map<string, McpServer | undefined> {
  const shared = ['claude.json', 'mcp.json'].map((name) => join(configDir, name));
  return new Map([...shared, projectServersFile(configDir, project)].flatMap(readFile));
}

/** Those of `names` that this project has. A name that no project has is a slip. */
export function serversNamed(configDir: string, project: string, names: string[]): McpServers {
  const own = readServers(configDir, project);
  const folder = join(configDir, 'mcp');
  const isElsewhere = (name: string): boolean =>
    namesIn(folder).some((file) => file.endsWith('.json') && new Map(readFile(join(folder, file))).has(name));
  const unknown = names.find((name) => !own.has(name) && !isElsewhere(name));
  if (unknown) {
    throw new InputError(
      `An agent file names the MCP server ${unknown}, which is not one of yours. Add it to ${join(configDir, 'mcp.json')}, or remove it from mcp_servers.`,
    );
  }
  return Object.fromEntries(names.flatMap((name) => (own.get(name) ? [[name, own.get(name)!]] : [])));
}

export function namesVariable(text: string): boolean {
  return text.search(REFERENCE) >= 0;
}

/** Fills in `${NAME}` and `${NAME:-default}`, and gives the host the name that it has for itself. */
export function expand(name: string, server: McpServer, variables: Variables): McpServer {
  const fill = (text: string): string =>
    text.replace(REFERENCE, (_, variable: string, fallback?: string) => {
      const value = variables[variable] ?? fallback;
      if (value === undefined) throw new InputError(`The MCP server ${name} needs ${variable}. Set it.`);
      return value;
    });
  const fillAll = (record: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, fill(value)]));
  if (server.type === 'stdio')
    return {
      ...server,
      command: fill(server.command),
      args: server.args.map(fill),
      env: fillAll(server.env),
    };
  const url = URL.parse(fill(server.url).trim());
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError(`The url of the MCP server ${name} must start with http:// or https://.`);
  if (url.username || url.password)
    throw new InputError(`The url of the MCP server ${name} holds a credential. Move it to headers.`);
  if (url.hostname === HOST_FROM_A_CONTAINER) url.hostname = 'localhost';
  return { ...server, url: url.href, headers: fillAll(server.headers) };
}
