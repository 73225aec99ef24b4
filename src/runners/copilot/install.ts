import { randomBytes } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { chmod, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { execa } from 'execa';
import { extract } from 'tar-fs';
import { FinalError, messageOf } from '../../domain/errors.ts';
import { programsVolume } from '../../sandbox/system-files.ts';
import { exclusively } from '../../util/background.ts';
import type { Installation } from '../runner.ts';
import { COPILOT_FOLDER, COPILOT_VERSION, UNPACKED } from './program.ts';

const PACKAGE = `@github/copilot-linux-${process.arch}@${COPILOT_VERSION}`;
const FETCH_TIMEOUT_MS = 20 * 60_000;

/** npm knows the user's registry, proxy and login, and checks what it fetches. */
async function download({ config, volumes }: Installation, draft: string): Promise<void> {
  const cwd = await volumes.create(`${draft}/download`);
  const args = ['pack', '--loglevel=error', '--ignore-scripts', '--cache', cwd, PACKAGE];
  const options = { cwd, env: config.variables, extendEnv: false, timeout: FETCH_TIMEOUT_MS };
  const { stdout } = await execa('npm', args, options);
  await pipeline(
    createReadStream(join(cwd, stdout.trim())),
    createGunzip(),
    extract(volumes.path(draft), { strip: 1 }),
  );
  await volumes.remove(`${draft}/download`);
}

/** The host may not be Linux. A repo's image is not used, since every repo will run the result. */
async function unpack({ backend, volumes, report }: Installation, draft: string): Promise<void> {
  await backend.handOver(draft);
  const running = await backend.run({
    name: `install-${randomBytes(4).toString('hex')}`,
    environment: await backend.ensureEnvironment({ kind: 'agent' }, report),
    mounts: [{ volume: draft, target: '/draft', writable: true }],
    limits: { memoryMb: 2048, cpus: 2, processes: 256 },
    argv: ['/bin/sh', '-c', '/draft/copilot --no-auto-update --version >&2 && chmod -R a+rX /draft/*'],
    env: { HOME: '/tmp', COPILOT_PKG_CACHE_HOME: '/draft/cache' },
  });
  try {
    const [{ code }, said] = await Promise.all([running.exit, text(running.errors)]);
    if (code !== 0 || !existsSync(volumes.path(`${draft}/${UNPACKED}`)))
      throw new Error(`It could not unpack itself (exit status ${code}): ${said.trim().slice(-500)}`);
  } finally {
    running.close();
    await running.remove();
  }
}

/** Fetches Copilot CLI once for this host. Every sandbox then has it at `COPILOT.program`, even a running one. */
export async function ensureCopilot(installation: Installation): Promise<void> {
  const { config, volumes, report } = installation;
  const programs = programsVolume(volumes, config.variables);
  const [folder, draft] = [volumes.path(`${programs}/${COPILOT_FOLDER}`), `${programs}-draft`];
  if (existsSync(folder)) return;
  await volumes.create(programs);
  await exclusively(volumes.path(draft), async () => {
    if (existsSync(folder)) return;
    report(`Installing Copilot CLI ${COPILOT_VERSION}. This happens once.`);
    try {
      await volumes.remove(draft);
      await download(installation, draft);
      await unpack(installation, draft);
      await chmod(volumes.path(draft), 0o755);
      await rename(volumes.path(draft), folder);
    } catch (error) {
      await volumes.remove(draft);
      throw new FinalError(
        `Could not install Copilot CLI: ${messageOf(error).slice(0, 800)}\nCheck that \`npm view ${PACKAGE}\` works on this host, or choose another runner.`,
      );
    }
  });
}
