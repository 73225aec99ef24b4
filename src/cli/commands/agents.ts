import { createInterface } from 'node:readline';
import { stringify } from 'yaml';
import {
  createAgent,
  getAgent,
  listAgents,
  type NewAgent,
  placeAgent,
  removeAgent,
} from '../../client/agents.ts';
import { readTextFile } from '../../config/text-file.ts';
import { InputError } from '../../domain/errors.ts';
import { RUNNER_NAMES } from '../../domain/run-input.ts';
import { oneLine } from '../../domain/text.ts';
import type { Invocation } from '../context.ts';
import { print, say, table } from '../terminal.ts';

type Fields = Omit<NewAgent, 'name' | 'override'>;
type CreateOptions = Pick<NewAgent, 'description' | 'runner' | 'model' | 'prompt' | 'override'> & {
  promptFile?: string;
  tools?: string;
  env?: string[];
};

export async function list({ session, options }: Invocation<{ repo?: string }>): Promise<void> {
  const agents = await listAgents(session, options.repo);
  const rows = agents.map(({ name, files, runner = '-', model = '-', description = '', problem }) => [
    name,
    [...new Set(files.map(({ origin }) => origin))].join(', '),
    runner,
    model,
    problem ? `Broken: ${oneLine(problem, 300)}` : oneLine(description, 80),
  ]);
  print(options.json, agents, () => table([['NAME', 'FROM', 'RUNNER', 'MODEL', 'DESCRIPTION'], ...rows]));
}

export async function show({
  session,
  args: [name = ''],
  options,
}: Invocation<{ repo?: string }>): Promise<void> {
  const agent = await getAgent(session, name, options.repo);
  const { name: _name, prompt, files, env, ...fields } = agent;
  const shown = { name, ...fields, env: Object.keys(env).length > 0 ? env : undefined };
  const sources = files.map(({ file }) => `# ${file}\n`).join('');
  print(options.json, agent, () => `---\n${sources}${stringify(shown)}---\n${prompt}`.trimEnd());
}

async function interview(): Promise<Fields> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.exit(130));
  const lines = terminal[Symbol.asyncIterator]();
  async function ask(question: string): Promise<string | undefined> {
    terminal.setPrompt(question);
    terminal.prompt();
    const line = await lines.next();
    if (line.done)
      throw new InputError('The input ended, so nothing was created. Give --prompt or --prompt-file.');
    return line.value.trim() || undefined;
  }
  try {
    const description = await ask('Description: ');
    let runner: string | undefined;
    do runner = (await ask(`Runner (${RUNNER_NAMES.join(', ')}; Enter for the project’s): `))?.toLowerCase();
    while (runner && !RUNNER_NAMES.some((name) => name === runner));
    say('Prompt (end it with a line that holds only a dot, or with Ctrl-D):');
    terminal.setPrompt('');
    const prompt: string[] = [];
    for await (const line of lines) {
      if (line.trim() === '.') break;
      prompt.push(line);
    }
    return { description, runner, prompt: prompt.join('\n') };
  } finally {
    terminal.close();
  }
}

function fieldsOf({ description, runner, model, prompt, promptFile, tools, env }: CreateOptions): Fields {
  const text = promptFile === undefined ? prompt : readTextFile(promptFile);
  if (promptFile !== undefined && text === undefined) throw new InputError(`${promptFile} does not exist.`);
  const pairs = env?.map((pair) => {
    const [, name, value] = /^(\w+)=([^]*)/.exec(pair) ?? [];
    if (!name) throw new InputError('Write --env NAME=value.');
    return [name, value!] as const;
  });
  return {
    ...{ description, runner, model, prompt: text },
    tools: tools?.split(/[\s,]+/).filter(Boolean),
    env: pairs && Object.fromEntries(pairs),
  };
}

export async function create({
  session,
  args: [name = ''],
  options,
}: Invocation<CreateOptions>): Promise<void> {
  const { override } = options;
  // A name that is taken is refused before any question.
  placeAgent(session, name, override);
  const given = fieldsOf(options);
  const fields = Object.values(given).some((value) => value !== undefined) ? given : await interview();
  const created = createAgent(session, { ...fields, name, override });
  const effect = override
    ? `It changes the built-in ${name} from its next step on.`
    : `Use it with \`daedalus open NAME --persona ${name}\`.`;
  const apart =
    created.origin === 'persona' ? `\nThe built-in ${name} stays as it is. --override would change it.` : '';
  print(options.json, created, () => `Wrote ${created.file}. ${effect}${apart}`);
}

export function remove({ session, args: [name = ''], options }: Invocation): void {
  const removed = removeAgent(session, name);
  print(options.json, { removed }, () => `Deleted ${removed.join(' and ')}.`);
}
