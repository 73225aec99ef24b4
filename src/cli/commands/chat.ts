import { InputError } from '../../domain/errors.ts';
import { Chat } from '../chat/chat.ts';
import type { Invocation } from '../context.ts';

const DEFAULT_MODEL = 'claude-opus-5-5';

export default async function chat({
  session,
  args,
  options,
}: Invocation<{ model?: string }>): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || options.json) {
    throw new InputError(
      'Chat only runs in an interactive terminal, without pipes or --json. In a script, use `daedalus run "task"`.',
    );
  }
  const model = options.model ?? session.config.variables.DAEDALUS_MODEL ?? DEFAULT_MODEL;
  await new Chat(session, model).run(args.join(' ').trim());
}
