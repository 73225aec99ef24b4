import type { Job } from '../agent/headless/job.ts';
import { INSIDE, MODEL_PORT } from '../sandbox/layout.ts';
import { render } from '../steps/templates.ts';
import { ownCommand, ownProtocol } from './own-protocol.ts';
import type { Runner } from './runner.ts';

/** Agent files name Claude Code's tools. They may name the native ones too. */
const TOOL_NAMES = new Map([
  ['Glob', 'list_dir'],
  ['Read', 'read_file'],
  ['Grep', 'search'],
  ['Write', 'write_file'],
  ['Edit', 'edit_file'],
  ['Bash', 'run_command'],
]);

export const nativeRunner: Runner = {
  description: 'Daedalus’s own agent, on the Anthropic SDK',
  ...ownProtocol,

  command({ model, effort, tools, mcpServers, maxTurns, systemPromptFile, schema, sessionId, resume }) {
    const job: Job = {
      ...{ model, effort, mcpServers, maxTurns, systemPromptFile, schema, sessionId, resume },
      tools: tools.map((name) => TOOL_NAMES.get(name) ?? name),
      modelUrl: `http://127.0.0.1:${MODEL_PORT}`,
      sessionFolder: INSIDE.session,
      compactPrompt: render('native/compact'),
    };
    return { argv: ownCommand('native.cjs', job), env: {} };
  },
};
