import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type RunProgram, runProgram } from '../util/run-program.ts';
import type { HostMount, Mount } from './backend.ts';

/** Storage that outlives a sandbox. A volume's id is its path below the data folder. */
export class Volumes {
  constructor(
    private readonly dataDir: string,
    readonly run: RunProgram = runProgram,
  ) {}

  path(volume: string): string {
    return join(this.dataDir, volume);
  }

  sourceOf(mount: Mount | HostMount): string {
    return 'hostPath' in mount ? mount.hostPath : this.path(mount.volume);
  }

  async create(volume: string): Promise<string> {
    await mkdir(this.path(volume), { recursive: true });
    return this.path(volume);
  }

  /** Follows no link. Go and others leave read-only folders behind, hence the second try. */
  async remove(volume: string): Promise<void> {
    const script = 'rm -rf -- "$1" 2>/dev/null || { chmod -R u+rwX -- "$1"; rm -rf -- "$1"; }';
    await this.apply(['sh', '-c', script, 'sh'], volume);
  }

  /** Copies what `source` holds into an empty volume. Links stay links. */
  fill(volume: string, source: string): Promise<void> {
    return this.fillFrom(volume, this.path(source));
  }

  fillFrom(volume: string, folder: string): Promise<void> {
    return this.apply(['cp', '-RPp', `${folder}/.`], volume);
  }

  giveTo(volume: string, { uid, gid }: { uid: number; gid: number }): Promise<void> {
    return this.apply(['chown', '-RhP', `${uid}:${gid}`], volume);
  }

  private async apply(command: string[], volume: string): Promise<void> {
    const { code, stderr } = await this.run({
      argv: [...command, this.path(volume)],
      env: { PATH: process.env.PATH },
    });
    if (code !== 0) throw new Error(stderr.trim());
  }
}
