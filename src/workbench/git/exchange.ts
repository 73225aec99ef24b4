import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { readJson, writeJson } from '../../util/json-file.ts';
import { inWritingOrder, isObject, isSharedIndex, isState, isWellFormed } from './crossing.ts';
import { CHUNK_BYTES, type GitFolder, hashOf, MAX_STATE_BYTES, type PrivateFolder } from './git-folder.ts';
import { type IndexSummary, readIndex } from './index-file.ts';

/** What both sides last had in common. */
interface Agreed {
  files: Record<string, string>;
  index?: IndexSummary;
}

export const RESCUED_REFS = 'refs/daedalus/rescued';
const SETTLE_MS = 30;

async function* chunksOf(folder: PrivateFolder, path: string): AsyncGenerator<Buffer> {
  for (let offset = 0, more = true; more; offset += CHUNK_BYTES) {
    const chunk = await folder.read(path, offset);
    more = chunk.length === CHUNK_BYTES;
    yield chunk;
  }
}

/** Undefined if it has changed since it was listed. */
async function contentOf(folder: PrivateFolder, path: string, hash: string): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  for await (const chunk of chunksOf(folder, path)) {
    if (chunks.push(chunk) > MAX_STATE_BYTES / CHUNK_BYTES) return undefined;
  }
  const content = Buffer.concat(chunks);
  return hashOf(content) === hash ? content : undefined;
}

/** Keeps a real git folder and the sandbox's private one in step. Nothing that the private side says is trusted. */
export class Exchange {
  private readonly agreed: Agreed;
  /** The last index that was kept out, so that it is not read again in every round. */
  private refusedIndex: string | undefined;

  constructor(
    private readonly real: GitFolder,
    private readonly inside: PrivateFolder,
    /** A folder that no sandbox sees. */
    private readonly scratch: string,
    /** Whether the agent's own repos have been made safe, so that the index may name them. */
    private readonly admitsGitlinks = false,
  ) {
    this.agreed = readJson(join(scratch, 'agreed.json')) ?? { files: {} };
  }

  /** One round. Returns the files whose changes in the sandbox have not reached the real folder. */
  async run(): Promise<string[]> {
    let listing = await this.inside.listAll();
    if (listing.objects.length > 0 || !isDeepStrictEqual(listing.files, this.agreed.files)) {
      // A command that is under way, such as `rm -rf .git`, must not be passed on by halves.
      const first = listing.files;
      await sleep(SETTLE_MS);
      listing = await this.inside.listAll();
      if (!isDeepStrictEqual(first, listing.files)) return ['HEAD'];
    }
    if (!listing.intact) return ['the whole folder, which the agent deleted or replaced'];
    const before = structuredClone(this.agreed);
    try {
      if (!(await this.takeObjects(listing.objects.filter(isObject)))) return ['objects'];
      return await this.reconcile(listing.files, this.real.list());
    } finally {
      if (!isDeepStrictEqual(before, this.agreed))
        await writeJson(join(this.scratch, 'agreed.json'), this.agreed);
    }
  }

  /** An object that the real folder has is never replaced. */
  private async takeObjects(paths: string[]): Promise<boolean> {
    const indexesLast = paths.toSorted((one, other) => +one.endsWith('.idx') - +other.endsWith('.idx'));
    for (const path of indexesLast.filter((each) => !existsSync(this.real.path(each)))) {
      const file = this.real.path(path);
      const draft = join(dirname(file), `tmp_obj_${process.pid}`);
      await mkdir(dirname(file), { recursive: true });
      try {
        await using handle = await open(draft, 'w', 0o444);
        await writeFile(handle, chunksOf(this.inside, path));
        // Git repacked it meanwhile. The next round finds its objects under another name.
        const { size } = await handle.stat();
        if (size % CHUNK_BYTES === 0 && !path.endsWith('.promisor') && !(await this.stillThere(path)))
          return false;
        // The sandbox's copy is about to be deleted.
        await handle.datasync();
        await rename(draft, file);
      } finally {
        await rm(draft, { force: true });
      }
    }
    if (paths.length > 0) await this.inside.discard(indexesLast.toReversed());
    return true;
  }

  private async stillThere(path: string): Promise<boolean> {
    return (await this.inside.read(path, 0)).length > 0;
  }

  private async reconcile(theirs: Agreed['files'], ours: Agreed['files']): Promise<string[]> {
    const { files: base } = this.agreed;
    const paths = new Set([theirs, ours, base].flatMap((each) => Object.keys(each)));
    const changed = inWritingOrder(paths).filter(
      (path) =>
        (isState(path) || isSharedIndex(path)) && (theirs[path] !== base[path] || ours[path] !== base[path]),
    );
    const isDeletion = (path: string): boolean =>
      path !== 'packed-refs' && !!base[path] && !(theirs[path] && ours[path]);
    const bothPacked = new Set([theirs, ours, base].map((each) => each['packed-refs'])).size === 3;
    const unsent: string[] = [];
    let packedRefsAgree = true;
    for (const path of changed.toSorted((one, other) => +isDeletion(one) - +isDeletion(other))) {
      const [their, our] = [theirs[path], ours[path]];
      // A ref that was packed is no ref that was deleted, so the packed ones must have crossed first.
      if (isDeletion(path) && bothPacked && !their) delete base[path];
      const outward = await this.goesOut(path, their, our);
      const done =
        their === our ||
        ((packedRefsAgree || !isDeletion(path)) &&
          (outward ? await this.sendOut(path, their, our) : await this.sendIn(path, their, our)));
      const hash = outward ? their : our;
      if (done && hash) base[path] = hash;
      else if (done) delete base[path];
      else if (outward) unsent.push(path);
      if (!done && path === 'packed-refs') packedRefsAgree = false;
    }
    return unsent;
  }

  /** Where both sides have changed a file, a change beats a deletion, and otherwise the user's stands. */
  private async goesOut(path: string, their?: string, our?: string): Promise<boolean> {
    const base = this.agreed.files[path];
    if (their === base || their === our || isSharedIndex(path) || (path === 'HEAD' && !their)) return false;
    if (our === base || !our) return true;
    // An editor that runs `git status` rewrites the index without staging anything.
    return path === 'index' && !!their && (await this.realIndex())?.staged === this.agreed.index?.staged;
  }

  private async sendOut(path: string, their?: string, our?: string): Promise<boolean> {
    if (!their) return this.real.replace(path, our, undefined);
    if (their === this.refusedIndex) return false;
    const content = await contentOf(this.inside, path, their);
    if (!content || !isWellFormed(path, content)) return false;
    if (path !== 'index') return this.real.replace(path, our, content);

    const copy = join(this.scratch, 'index');
    await writeFile(copy, content);
    const index = await readIndex(this.real.gitDir, copy);
    const known = this.agreed.index?.gitlinks ?? [];
    if (!index || !(this.admitsGitlinks || index.gitlinks.every((link) => known.includes(link)))) {
      this.refusedIndex = their;
      return false;
    }
    const done = this.real.replace(path, our, content);
    if (done) this.agreed.index = { ...index, gitlinks: [...new Set([...known, ...index.gitlinks])] };
    return done;
  }

  private async sendIn(path: string, their?: string, our?: string): Promise<boolean> {
    const content = our ? await contentOf(this.real, path, our) : undefined;
    if (our && !content) return false;
    if (their && their !== this.agreed.files[path] && /^(HEAD$|refs\/)/.test(path))
      await this.rescue(path, their);
    const index = path === 'index' ? await this.realIndex() : undefined;
    const done = await this.inside.replace(path, their, content);
    if (done && index) this.agreed.index = index;
    return done;
  }

  /** The user moved the same branch at the same moment, so the agent's commit gets a ref of its own. */
  private async rescue(path: string, hash: string): Promise<void> {
    const content = await contentOf(this.inside, path, hash);
    const commit = /^([\da-f]{40}|[\da-f]{64})\n$/.exec(content?.toString() ?? '')?.[1];
    if (commit) this.real.replace(`${RESCUED_REFS}/${commit.slice(0, 12)}`, undefined, content);
  }

  private realIndex(): Promise<IndexSummary | undefined> {
    return readIndex(this.real.gitDir, this.real.path('index'));
  }
}
