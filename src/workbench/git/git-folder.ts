import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { withoutUserInfo } from '../../domain/redact.ts';
import { isCommon, isObject, isSharedIndex, isState } from './crossing.ts';
import { clash, PACKED_REFS, parsePacked, withoutRef } from './packed-refs.ts';

export const CHUNK_BYTES = 4 * 1024 * 1024;
export const MAX_STATE_BYTES = 256 * 1024 * 1024;
/** Git never makes this file again, so its absence shows that the private folder was deleted. */
export const ALTERNATES = 'objects/info/alternates';

export interface Listing {
  /** A hash of each. */
  files: Record<string, string>;
  objects: string[];
  intact: boolean;
}

/** The sandbox's private git folder. While the sandbox runs, only a process inside it touches that. */
export interface PrivateFolder {
  listAll(): Listing | Promise<Listing>;
  /** A short chunk is the last. */
  read(path: string, offset: number): Buffer | Promise<Buffer>;
  replace(
    path: string,
    expected: string | undefined,
    content: Buffer | undefined,
  ): boolean | Promise<boolean>;
  discard(paths: string[]): void | Promise<void>;
}

export function hashOf(content: Buffer): string {
  return createHash('sha256').update(content).digest('base64url');
}

/** Git is at work in the same folder, so any file can be gone or locked by the time that it is reached. */
function unlessBusy<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (['ENOENT', 'EEXIST', 'ENOTDIR', 'EISDIR', 'ENOTEMPTY'].includes(code)) return undefined;
    throw error;
  }
}

/** One git folder on disk. It lists regular files only, and none behind a link. */
export class GitFolder implements PrivateFolder {
  private readonly hashes = new Map<string, { stamp: string; hash: string }>();
  private packed: { hash?: string; refs: Map<string, { content: Buffer; hash: string }> } = {
    refs: new Map(),
  };

  constructor(
    readonly gitDir: string,
    private readonly commonDir = gitDir,
  ) {}

  path(name: string): string {
    return join(isCommon(name) ? this.commonDir : this.gitDir, name);
  }

  /** Loose refs come first: one that git packs meanwhile is then seen twice, and not missed. */
  list(): Record<string, string> {
    const top = (): string[] => [this.gitDir, this.commonDir].flatMap((each) => fs.readdirSync(each));
    const hashed = (paths: string[]): (readonly [string, string])[] =>
      paths
        .filter((path) => isState(path) || isSharedIndex(path))
        .flatMap((path) => {
          const hash = this.hashAt(path);
          return hash ? [[path, hash] as const] : [];
        });
    const logs = this.isFolder('logs') ? ['logs/HEAD', ...this.walk('logs/refs')] : [];
    const loose = hashed([...this.walk('refs'), ...logs]);
    const packed = [...this.packedRefs()].map(([path, { hash }]) => [path, hash] as const);
    return Object.fromEntries([...packed, ...loose, ...hashed(top())]);
  }

  /** Objects come after refs, so that they hold all that the refs need. */
  listAll(): Listing {
    const files = this.list();
    const stored = new Set([...this.walk('objects'), ...this.walk('lfs')]);
    // Git writes a pack's index last.
    const isFinished = (path: string, pack = /^objects\/pack\/[^.]+/.exec(path)?.[0]): boolean =>
      !pack || (stored.has(`${pack}.idx`) && stored.has(`${pack}.pack`));
    const objects = [...stored].filter((path) => isObject(path) && isFinished(path));
    return { files, objects, intact: stored.has(ALTERNATES) };
  }

  read(path: string, offset: number): Buffer {
    if (path.startsWith('refs/') && !this.hashAt(path))
      return this.packedRefs().get(path)?.content ?? Buffer.alloc(0);
    if (path.startsWith('logs/'))
      return unlessBusy(() => this.contentAt(path).subarray(offset, offset + CHUNK_BYTES)) ?? Buffer.alloc(0);
    const file = unlessBusy(() => fs.openSync(this.path(path), 'r'));
    if (file === undefined) return Buffer.alloc(0);
    try {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Math.max(0, fs.fstatSync(file).size - offset)));
      return chunk.subarray(0, fs.readSync(file, chunk, 0, chunk.length, offset));
    } finally {
      fs.closeSync(file);
    }
  }

  /** Under git's own lock, and only if the file is still as `expected`. No `content` deletes it. */
  replace(path: string, expected: string | undefined, content: Buffer | undefined): boolean {
    const [file, lock] = [this.path(path), `${this.path(path)}.lock`];
    const locked = unlessBusy(() => {
      fs.mkdirSync(dirname(file), { recursive: true });
      return fs.openSync(lock, 'wx');
    });
    if (locked === undefined) return false;
    let renamed = false;
    try {
      const packed = this.packedRefs();
      if ((this.hashAt(path) ?? packed.get(path)?.hash) !== expected) return false;
      if (!expected && [...packed.keys()].some((other) => clash(path, other))) return false;
      if (!content) {
        if (
          packed.has(path) &&
          !this.replace(PACKED_REFS, this.packed.hash, withoutRef(this.contentAt(PACKED_REFS), path))
        )
          return false;
        unlessBusy(() => fs.unlinkSync(file));
      } else {
        fs.writeFileSync(locked, content);
        unlessBusy(() => fs.rmdirSync(file));
        renamed = unlessBusy(() => (fs.renameSync(lock, file), true)) ?? false;
      }
      return renamed || !content;
    } finally {
      fs.closeSync(locked);
      if (!renamed) fs.unlinkSync(lock);
      // An empty folder would stand in the way of a branch with its name.
      for (let parent = dirname(path); !content && /refs\/[^/]+\//.test(parent); parent = dirname(parent))
        unlessBusy(() => fs.rmdirSync(this.path(parent)));
    }
  }

  discard(paths: string[]): void {
    for (const path of paths) fs.rmSync(this.path(path), { force: true });
  }

  private isFolder(name: string): boolean {
    return unlessBusy(() => fs.lstatSync(this.path(name)).isDirectory()) ?? false;
  }

  private walk(folder: string): string[] {
    if (!this.isFolder(folder)) return [];
    const entries = unlessBusy(() => fs.readdirSync(this.path(folder), { withFileTypes: true })) ?? [];
    return entries.flatMap((entry) =>
      entry.isFile() ? `${folder}/${entry.name}` : this.walk(`${folder}/${entry.name}`),
    );
  }

  private packedRefs(): typeof this.packed.refs {
    const hash = this.hashAt(PACKED_REFS);
    if (hash !== this.packed.hash) {
      const refs = [...(hash ? parsePacked(this.contentAt(PACKED_REFS)) : [])].filter(([path]) =>
        isState(path),
      );
      this.packed = {
        hash,
        refs: new Map(refs.map(([path, content]) => [path, { content, hash: hashOf(content) }])),
      };
    }
    return this.packed.refs;
  }

  /** `git pull URL` writes the URL into reflogs as it was typed, with any token. */
  private contentAt(path: string): Buffer {
    const content = fs.readFileSync(this.path(path));
    return path.startsWith('logs/')
      ? Buffer.from(withoutUserInfo(content.toString('latin1')), 'latin1')
      : content;
  }

  private hashAt(path: string): string | undefined {
    return unlessBusy(() => {
      const stats = fs.lstatSync(this.path(path));
      if (!stats.isFile() || stats.size > MAX_STATE_BYTES) return undefined;
      // Two writes in one tick of the clock can leave the same stamp, so a fresh file is always read.
      const settled = Date.now() - stats.ctimeMs > 2000;
      const stamp = settled ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
      if (!stamp || this.hashes.get(path)?.stamp !== stamp)
        this.hashes.set(path, { stamp, hash: hashOf(this.contentAt(path)) });
      return this.hashes.get(path)!.hash;
    });
  }
}
