import { text } from 'node:stream/consumers';
import { openProject, type OpenRequest } from '../../client/open.ts';
import { confirm } from '../confirm.ts';
import type { Invocation } from '../context.ts';
import { print, say } from '../terminal.ts';

type Options = Partial<OpenRequest> & { tmux: boolean; budget?: number };

/** Without -p, what is piped in is the task. */
async function promptOf({ prompt, detach }: Options): Promise<string | undefined> {
  if (process.stdin.isTTY || detach || prompt !== undefined) return prompt;
  return (await text(process.stdin)) || undefined;
}

export default async function open({
  session,
  args: [name = '', dir],
  options,
}: Invocation<Options>): Promise<number> {
  const prompt = await promptOf(options);
  const opened = await openProject(session, {
    ...{ ...options, name, dir, prompt },
    ...{ noTmux: !options.tmux, budgetUsd: options.budget, capture: prompt !== undefined },
    confirm: process.stdin.isTTY && prompt === undefined ? confirm : undefined,
  });
  const { project } = opened;
  if (opened.state === 'running') {
    print(
      options.json,
      opened,
      () =>
        `${project} is running. \`daedalus open ${project}\` attaches, and \`daedalus stop ${project}\` ends it.`,
    );
    return 0;
  }
  const { output, error, notes, resume_id, exit_code } = opened;
  if (options.json || output) print(options.json, opened, () => output ?? '');
  if (error) say(error);
  notes.forEach(say);
  if (resume_id && !error)
    say(`To go on with this conversation: daedalus open ${project} --resume ${resume_id}`);
  return exit_code === 0 ? 0 : 1;
}
