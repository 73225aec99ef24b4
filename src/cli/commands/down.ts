import { down } from '../../client/service.ts';
import type { Invocation } from '../context.ts';
import { print, say } from '../terminal.ts';

export default async function stop({ session, options }: Invocation<{ uninstall?: boolean }>): Promise<void> {
  if (options.uninstall) {
    const unit = await (await import('../../client/service-install.ts')).uninstallService(session);
    say(unit ? `Removed ${unit}.` : 'No service was installed.');
  }
  const stopped = await down(session);
  const names = [stopped.worker && 'the worker', stopped.temporal && 'Temporal']
    .filter(Boolean)
    .join(' and ');
  print(options.json, stopped, () =>
    names ? `Stopped ${names}. Open runs go on after \`daedalus up\`.` : 'Nothing was running.',
  );
}
