// The native agent as a program for the sandbox. It is bundled into one file.
import { Shell } from '../tools/shell.ts';
import { sixTools } from '../tools/toolbox.ts';
import { Workspace } from '../tools/workspace.ts';
import type { Job } from './job.ts';
import { serve } from './serve.ts';

/** An agent runs whole test suites, and nobody is there to run them for it. */
const COMMAND_LIMIT_MS = 10 * 60_000;

const [job = '', nodeOptions, certificates] = process.argv.slice(2);
const env = {
  ...process.env,
  NODE_OPTIONS: nodeOptions || undefined,
  NODE_EXTRA_CA_CERTS: certificates || undefined,
};
// The sandbox is the boundary, and the brief's files lie outside the workspace.
const workspace = new Workspace('.', ['/']);
const shell = new Shell(workspace.root, env, COMMAND_LIMIT_MS);

process.on('exit', () => shell.stopAll());
process.on('SIGTERM', () => process.exit(143));
void serve(JSON.parse(job) as Job, sixTools(workspace, shell), process.stdin, (event) =>
  process.stdout.write(`${JSON.stringify(event)}\n`),
).then(() => process.stdout.write('', () => process.exit()));
