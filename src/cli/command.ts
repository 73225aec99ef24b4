import { type Command, InvalidArgumentError } from 'commander';
import type { Call, Invocation } from './context.ts';
import { say } from './terminal.ts';

type Outcome = Promise<number | void> | number | void;
type Load<Given> = () => Promise<{ default: Handler<Given> } | Handler<Given>>;
type Handler<Given> = (given: Given) => Outcome;

export function positive(text: string): number {
  const value = Number(text.replace(/^\$/, ''));
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError('It must be a number above 0.');
  return value;
}

async function handlerOf<Given>(load: Load<Given>): Promise<Handler<Given>> {
  const loaded = await load();
  return 'default' in loaded ? loaded.default : loaded;
}

/** A command that reads no settings. Its code is loaded only when it runs, so that each starts quickly. */
export function plainCommand(
  parent: Command,
  usage: string,
  description: string,
  load: Load<Call<never>>,
): Command {
  return parent
    .command(usage)
    .description(description)
    .action(async function (this: Command) {
      const handler = await handlerOf(load);
      process.exitCode = (await handler({ args: this.args, options: this.optsWithGlobals<never>() })) ?? 0;
    });
}

/** Adds commands whose handlers one file exports by name. */
export function commandsOf<Handlers>(
  load: () => Promise<Handlers>,
): (parent: Command, usage: string, description: string, name: keyof Handlers) => Command {
  return (parent, usage, description, name) =>
    plainCommand(parent, usage, description, async () => (await load())[name] as () => Promise<void>);
}

/** A command that is given a session. */
export function command(
  parent: Command,
  usage: string,
  description: string,
  load: Load<Invocation<never>>,
): Command {
  return plainCommand(parent, usage, description, async () => {
    const [{ Session }, handler] = await Promise.all([import('../client/session.ts'), handlerOf(load)]);
    return (call: Call<{ envFile?: string }>) =>
      handler({
        ...(call as Call<never>),
        session: Session.open({ envFile: call.options.envFile, report: say }),
      });
  });
}
