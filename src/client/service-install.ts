import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { homeOf, standardFolder } from '../config/paths.ts';
import { ensureDataDir, runningWorker, workerTitle } from '../config/state-files.ts';
import { KEY_VARIABLES, KNOWN_VARIABLES } from '../config/variables.ts';
import { FinalError, InputError } from '../domain/errors.ts';
import { stopDaemon } from '../util/background.ts';
import { digest } from '../util/digest.ts';
import { ownCommand } from './own-command.ts';
import { type Launch, launchdPlist, systemdUnit } from './service-units.ts';
import { FRUGAL_MALLOC, type ServiceInfo, up } from './service.ts';
import type { Session } from './session.ts';

interface Manager {
  name: string;
  file: string;
  write(launch: Launch): string;
  /** Fails where this user has no such manager. */
  probe: string[];
  start: string[][];
  stop: string[];
}

/** What the worker needs of the shell. Keys stay out of the unit: each run and each schedule brings its own. */
const CARRIED =
  /^(PATH|DOCKER_\w+|XDG_(DATA|CONFIG)_HOME|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|(https?|no)_proxy|TEMPORAL_(PROFILE|CONFIG_FILE|TLS|TLS_\w+_PATH))$/i;
const SETTING = /^(DAEDALUS_|TEMPORAL_(ADDRESS|NAMESPACE|UI_)|CLAUDE_(QA_)?IMAGE)/;
const START_MS = 90_000;

function managerOf({ config, environment }: Session): Manager {
  const isUsual = config.dataDir === standardFolder('data', environment);
  const name = isUsual ? 'daedalus' : `daedalus-${digest(config.dataDir).slice(0, 8)}`;
  if (process.platform === 'darwin') {
    const [file, domain] = [
      join(homeOf(environment), `Library/LaunchAgents/${name}.plist`),
      `gui/${process.getuid!()}`,
    ];
    return {
      ...{ name, file, write: launchdPlist, probe: ['launchctl', 'print', domain] },
      start: [['launchctl', 'bootstrap', domain, file]],
      stop: ['launchctl', 'bootout', `${domain}/${name}`],
    };
  }
  const systemctl = (...args: string[]): string[] => ['systemctl', '--user', ...args];
  const unit = `${name}.service`;
  return {
    ...{ name, write: systemdUnit, probe: systemctl('daemon-reload') },
    file: join(dirname(standardFolder('config', environment)), 'systemd/user', unit),
    start: [systemctl('daemon-reload'), systemctl('enable', '--now', unit)],
    stop: systemctl('disable', '--now', unit),
  };
}

async function ask({ environment }: Session, [program, ...args]: string[]): Promise<void> {
  const { failed, stderr, shortMessage } = await execa(program!, args, {
    env: environment,
    extendEnv: false,
    reject: false,
  });
  if (failed)
    throw new FinalError(
      `\`${program} ${args.join(' ')}\` failed: ${stderr || shortMessage}\nRun this in a login session, or have your own service manager run \`daedalus worker\`.`,
    );
}

/** Has systemd or launchd start the worker now, at each login, and after a crash. */
export async function installService(session: Session): Promise<ServiceInfo & { unit: string }> {
  const { config, environment } = session;
  if (environment.TEMPORAL_API_KEY)
    throw new InputError(
      `A service does not get this shell’s TEMPORAL_API_KEY. Move it to ${join(config.configDir, '.env')}.`,
    );
  const manager = managerOf(session);
  const { name, file } = manager;
  await ask(session, manager.probe);
  const isSetting = (key: string): boolean =>
    SETTING.test(key) && KNOWN_VARIABLES.includes(key) && !KEY_VARIABLES.includes(key);
  const carried = Object.entries(environment).filter(([key]) => CARRIED.test(key) || isSetting(key));
  const { argv, env } = ownCommand(config, Object.fromEntries(carried), ['worker']);
  ensureDataDir(config);
  if (existsSync(file)) await ask(session, manager.stop).catch(() => undefined);
  await mkdir(dirname(file), { recursive: true });
  // A proxy's address can hold a password.
  await writeFile(
    file,
    manager.write({ name, argv, env: { ...FRUGAL_MALLOC, ...env }, logFile: config.logFile }),
    { mode: 0o600 },
  );
  const other = runningWorker(config);
  if (other) await stopDaemon(other.pid, workerTitle(other.host));
  for (const command of manager.start) await ask(session, command);
  for (const start = Date.now(); !runningWorker(config); await sleep(100))
    if (Date.now() - start > START_MS)
      throw new FinalError(`${file} is installed, but its worker did not start. See ${config.logFile}.`);
  const info = await up(session);
  return { ...info, worker: { ...info.worker, log: config.logFile }, unit: file };
}

/** Returns the file that it removed, if there was one. */
export async function uninstallService(session: Session): Promise<string | null> {
  const { file, stop } = managerOf(session);
  if (!existsSync(file)) return null;
  // launchd refuses to stop what is not loaded, and without its file nothing starts again.
  await ask(session, stop).catch((error: Error) => session.report(error.message));
  await rm(file);
  return file;
}
