import { up } from '../../client/service.ts';
import type { Invocation } from '../context.ts';
import { print, table } from '../terminal.ts';

export default async function start({ session, options }: Invocation<{ install?: boolean }>): Promise<void> {
  const info = options.install
    ? await (await import('../../client/service-install.ts')).installService(session)
    : await up(session);
  const { temporal, worker } = info;
  const rows = [
    ['Temporal', temporal.address + (temporal.embedded ? ` (embedded, pid ${temporal.pid})` : '')],
    ...(temporal.ui_url ? [['UI', temporal.ui_url]] : []),
    ['Worker', `pid ${worker.pid}${worker.log ? `, logging to ${worker.log}` : ''}`],
    ...('unit' in info
      ? [['At login', `${String(info.unit)}. Undo it with \`daedalus down --uninstall\`.`]]
      : []),
  ];
  print(options.json, info, () => table(rows));
}
