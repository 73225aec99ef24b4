import { type ModelCall, type ModelReply, startScriptedModel } from '../../src/demo/scripted-model.ts';

export interface Call extends ModelCall {
  /** How many conversations this role had, for this task, before this one. */
  visit: number;
}

type Step = ModelReply | ((call: Call) => ModelReply | Promise<ModelReply>);
/** A conversation's replies, of which the last repeats. */
type Part = Step[] | ((call: Call) => Step[]);
/** By role. `fix` is the implementer when it has no task. */
export type Script = Record<string, Part>;

export const say = (text: string) => ({ text });
export const bash = (command: string) => ({ tool: 'Bash', input: { command } });
export const result = (input: unknown) => ({ tool: 'StructuredOutput', input });

export function write(files: Record<string, string>) {
  const lines = Object.entries(files).map(
    ([path, text]) =>
      `mkdir -p "$(dirname '${path}')" && echo '${Buffer.from(text).toString('base64')}' | base64 -d >'${path}'`,
  );
  return bash(lines.join('\n'));
}

export function plan(tasks: object[] = [{ id: 'double' }], fields = {}) {
  const whole = tasks.map((task) => ({ description: 'Add double.', depends_on: [], files: [], ...task }));
  return result({ goal: 'Add double.', risk_class: 'low', change_type: 'feature', tasks: whole, ...fields });
}

export function review(verdict: string, message?: string) {
  const findings = message
    ? [{ severity: verdict === 'block' ? 'critical' : 'major', file: 'lib.js', line: 1, message }]
    : [];
  return result({ verdict, summary: `The verdict is ${verdict}.`, findings, criteria: [] });
}

export function testFile(name: string, assertion: string) {
  return `const assert = require('node:assert');\nconst lib = require('../lib.js');\nrequire('node:test')('${name}', () => {\n  ${assertion};\n});\n`;
}

/** A small repo with one passing test, and no dependencies. */
export const LIBRARY = {
  'package.json': '{\n  "name": "lib",\n  "version": "1.0.0",\n  "scripts": { "test": "node --test" }\n}\n',
  'lib.js': 'exports.add = (a, b) => a + b;\n',
  'test/add.test.js': testFile('adds', 'assert.equal(lib.add(1, 2), 3)'),
};
export const DOUBLE = {
  'lib.js': `${LIBRARY['lib.js']}exports.double = (n) => n * 2;\n`,
  'test/double.test.js': testFile('doubles', 'assert.equal(lib.double(4), 8)'),
};
export const WRONG_DOUBLE = { ...DOUBLE, 'lib.js': `${LIBRARY['lib.js']}exports.double = (n) => n + 2;\n` };

/** Adds `double` to LIBRARY at the first try. */
const SMOOTH: Script = {
  planner: [plan()],
  implementer: [write(DOUBLE), say('Added double.')],
  fix: [say('I see nothing to mend.')],
  qa: [say('It is covered.')],
  changelog: [say('- `double` doubles a number.')],
  reviewer: [review('pass')],
  security: [review('pass')],
  architect: [review('pass')],
  red_team: [review('pass')],
  pr_author: [result({ title: 'Add double', body: 'It doubles a number.' })],
};

/** Each runner has its own name for the shell, and Copilot wants each command described. */
function inOwnWords({ body }: ModelCall, reply: ModelReply): ModelReply {
  if (!('tool' in reply) || reply.tool !== 'Bash') return reply;
  const shell = JSON.parse(body).tools?.find(({ name }) => name === 'bash' || name === 'run_command');
  if (!shell) return reply;
  const described = shell.input_schema?.required?.includes('description');
  return {
    tool: shell.name,
    input: { ...(described && { description: 'Run it' }), ...(reply.input as object) },
  };
}

export async function startModel(script: Script = {}) {
  const calls: Call[] = [];
  const server = await startScriptedModel(async (asked) => {
    const role = asked.role === 'implementer' && !asked.task ? 'fix' : asked.role;
    const sessions = calls
      .filter((call) => call.role === role && call.task === asked.task)
      .map(({ session }) => session);
    const call = { ...asked, role, visit: [...new Set([...sessions, asked.session])].indexOf(asked.session) };
    calls.push(call);
    const part = script[role] ?? SMOOTH[role];
    const steps = typeof part === 'function' ? part(call) : part;
    const step = steps[Math.min(call.turn, steps.length - 1)];
    return inOwnWords(call, await (typeof step === 'function' ? step(call) : step));
  });
  return {
    calls,
    env: { ANTHROPIC_BASE_URL: server.url, ANTHROPIC_API_KEY: MODEL_KEY },
    close: () => server[Symbol.dispose](),
    of: (role: string) => calls.filter((call) => call.role === role),
    /** The first request of each of a role's conversations. */
    briefs: (role: string) => calls.filter((call) => call.role === role && call.turn === 0).map(textOf),
  };
}

export const MODEL_KEY = 'dummy-model-key-5f1c9a';

function strings(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value ? Object.values(value).flatMap(strings) : [];
}

/** All the text in a request's messages. */
export function textOf({ body }: ModelCall) {
  return strings(JSON.parse(body).messages).join('\n');
}

/** What the agent's last tool call printed. */
export function lastOutput({ body }: ModelCall) {
  const blocks = JSON.parse(body).messages.flatMap(({ content }) => content);
  return strings(blocks.findLast(({ type }) => type === 'tool_result').content).join('\n');
}

/** Holds a reply back until the test lets it go. */
export function latch() {
  let arrive: () => void, open: () => void;
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const opened = new Promise<void>((resolve) => (open = resolve));
  const then = (reply: ModelReply) => async () => {
    arrive();
    await opened;
    return reply;
  };
  return { reached, open: () => open(), before: then };
}
