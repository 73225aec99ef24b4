import { startWeb } from '../../web/server.ts';
import type { Invocation } from '../context.ts';
import { onStop, print, say, table } from '../terminal.ts';

type Options = { host: string; port: number; auth?: boolean; allowHost?: string[] };

export default async function web({ session, options }: Invocation<Options>): Promise<void> {
  const { host, port, auth = true, allowHost } = options;
  const server = await startWeb(session, { host, port, auth, allowedHosts: allowHost });
  const { url, access } = server;
  // A service manager's log would otherwise gather the token at each start.
  const token = access?.isNew || process.stdout.isTTY ? access?.token : undefined;
  print(options.json, { url, token: token ?? null, token_file: access?.file ?? null }, () =>
    table([
      ['Dashboard', token ? `${url}/?token=${encodeURIComponent(token)}` : url],
      ...(token ? [['Token', token]] : []),
      access
        ? ['Kept in', `${access.file}, as auth-token`]
        : ['Login', 'none: every user of this machine can use it'],
    ]),
  );
  if (server.exposed)
    say(
      'Other machines can reach it, and the traffic is not encrypted. Beyond a network that you trust, use a tunnel or an HTTPS proxy.',
    );
  say('Ctrl-C stops the dashboard. Runs and sessions go on.');
  await new Promise<void>(onStop);
  server.close();
}
