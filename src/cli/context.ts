import type { Session } from '../client/session.ts';

/** What a command gets. It returns its exit code, or nothing for 0. */
export interface Call<Options = object> {
  args: (string | undefined)[];
  options: Options & { json?: boolean; envFile?: string };
}

export interface Invocation<Options = object> extends Call<Options> {
  session: Session;
}
