/* Runs in a session's sandbox, with the agent's uid, so the host trusts nothing that it says. */
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { GitFolder } from '../git/git-folder.ts';
import type { FolderCall } from '../git/remote-folder.ts';

type Json = Record<string, unknown>;

function answer(folder: GitFolder, asked: FolderCall): unknown {
  if (asked.call === 'listAll') return folder.listAll();
  if (asked.call === 'read') return folder.read(asked.path, asked.offset).toString('base64');
  if (asked.call === 'discard') return (folder.discard(asked.paths), null);
  const content = asked.content === undefined ? undefined : Buffer.from(asked.content, 'base64');
  return folder.replace(asked.path, asked.expected, content);
}

async function serveGitFolders(): Promise<void> {
  // Agents run `pkill node` and the like to stop their own servers.
  process.title = 'daedalus-git';
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGUSR1']) process.on(signal, () => undefined);
  const folders = new Map<string, GitFolder>();
  for await (const line of createInterface({ input: process.stdin })) {
    const asked = JSON.parse(line) as FolderCall;
    if (!folders.has(asked.gitDir)) folders.set(asked.gitDir, new GitFolder(asked.gitDir));
    let reply: unknown;
    try {
      reply = answer(folders.get(asked.gitDir)!, asked);
    } catch (error) {
      reply = { error: String(error) };
    }
    process.stdout.write(`${JSON.stringify(reply)}\n`);
  }
}

function withDefaults(value: unknown, defaults: unknown): unknown {
  const isMap = (each: unknown): each is Json => typeof each === 'object' && !!each && !Array.isArray(each);
  if (typeof defaults === 'boolean') return value || defaults;
  if (!isMap(defaults) || !isMap(value)) return value ?? defaults;
  const filled = Object.entries(defaults).map(([key, each]) => [key, withDefaults(value[key], each)]);
  return { ...value, ...Object.fromEntries(filled) } as Json;
}

/** Answers an agent program's first-run questions in its own file. One that cannot be parsed is left to it. */
function seed(file: string, defaults: string): void {
  let known: unknown;
  try {
    known = JSON.parse(readFileSync(file, 'utf8'));
  } catch (error) {
    if (error instanceof SyntaxError) return;
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify(withDefaults(known, JSON.parse(defaults))), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

const [job, file = '', defaults = ''] = process.argv.slice(2);
if (job === 'seed') seed(file, defaults);
else void serveGitFolders();
