import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { readJson, writeJson } from '../../util/json-file.ts';
import { inWritingOrder, isObject, isSharedIndex, isState, isWellFormed } from './crossing.ts';
import { type GitFolder, hashOf, type PrivateFolder } from './git-folder.ts';
import { advanceIndex, headOf, type IndexSummary, readIndex } from './index-file.ts';
import { rescue } from './rescue.ts';
import { contentOf, takeObjects } from './transfer.ts';

/** What both sides last had in common. */
interface Agreed {
  files: Record<string, string>;
  index?: IndexSummary;
  /** While the agent's index waits to come out: the commit that the real one belongs to. */
  indexedCommit?: string;
  rescued?: string[];
}

const SETTLE_MS = 30;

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

  /** The refs that hold commits of the agent's which gave way to the user's. */
  get rescued(): string[] {
    return this.agreed.rescued ?? [];
  }

  /** The first round. What a new private folder holds came from the real one, and is no work of the agent's. */
  async start(): Promise<void> {
    this.agreed.files = (await this.inside.listAll()).files;
    await this.run();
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
      if (!(await takeObjects(this.real, this.inside, listing.objects.filter(isObject)))) return ['objects'];
      return await this.reconcile(listing.files, this.real.list());
    } finally {
      if (!isDeepStrictEqual(before, this.agreed))
        await writeJson(join(this.scratch, 'agreed.json'), this.agreed);
    }
  }

  private async reconcile(theirs: Agreed['files'], ours: Agreed['files']): Promise<string[]> {
    const { files: base } = this.agreed;
    const paths = new Set([theirs, ours, base].flatMap((each) => Object.keys(each)));
    const changed = [...paths].filter(
      (path) =>
        (theirs[path] !== base[path] || ours[path] !== base[path]) && (isState(path) || isSharedIndex(path)),
    );
    const isDeletion = (path: string): boolean => !!base[path] && !(theirs[path] && ours[path]);
    const branch = /^ref: (\S+)/.exec(this.real.read('HEAD', 0).toString())?.[1] ?? 'HEAD';
    // A user who has committed on their branch stays on it.
    const holdsHead = ours[branch] !== base[branch] && ours[branch] !== theirs[branch];
    if (theirs.index === base.index) delete this.agreed.indexedCommit;
    else this.agreed.indexedCommit ??= await headOf(this.real.gitDir);
    const unsent: string[] = [];
    for (const path of inWritingOrder(changed).sort((one, other) => +isDeletion(one) - +isDeletion(other))) {
      const their = theirs[path];
      const outward = !(path === 'HEAD' && holdsHead) && (await this.goesOut(path, their, ours[path]));
      const our = path === 'index' && !outward ? await this.advanced(ours[path]) : ours[path];
      const done =
        their === our ||
        (outward ? await this.sendOut(path, their, our) : await this.sendIn(path, their, our));
      const hash = outward ? their : our;
      if (done && hash) base[path] = hash;
      else if (done) delete base[path];
      else if (outward) unsent.push(path);
      if (done && path === 'index') delete this.agreed.indexedCommit;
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

    const index = await this.admitted(content, this.agreed.index);
    if (!index) this.refusedIndex = their;
    const done = !!index && this.real.replace(path, our, content);
    if (done) this.agreed.index = index;
    return done;
  }

  /** Undefined for an index that may not come out. */
  private async admitted(content: Buffer, former?: IndexSummary): Promise<IndexSummary | undefined> {
    await writeFile(this.draft, content);
    const index = await readIndex(this.real.gitDir, this.draft);
    const known = former?.gitlinks ?? [];
    if (!index || !(this.admitsGitlinks || index.gitlinks.every((link) => known.includes(link))))
      return undefined;
    return { ...index, gitlinks: [...new Set([...known, ...index.gitlinks])] };
  }

  /** The user's index stands, but would undo the commits that came out ahead of the agent's. Returns its hash. */
  private async advanced(our?: string): Promise<string | undefined> {
    const { indexedCommit } = this.agreed;
    const staged = our && indexedCommit && (await contentOf(this.real, 'index', our));
    if (!staged) return our;
    await writeFile(this.draft, staged);
    if (!(await advanceIndex(this.real.gitDir, this.draft, indexedCommit))) return our;
    const content = await readFile(this.draft);
    const isFit = await this.admitted(content, await this.realIndex());
    return isFit && this.real.replace('index', our, content) ? hashOf(content) : our;
  }

  private async sendIn(path: string, their?: string, our?: string): Promise<boolean> {
    const content = our ? await contentOf(this.real, path, our) : undefined;
    if (our && !content) return false;
    if (their && their !== this.agreed.files[path])
      this.agreed.rescued = this.rescued.concat(
        await rescue(this.real, this.inside, { path, their, ours: content }),
      );
    const index = path === 'index' ? await this.realIndex() : undefined;
    const done = await this.inside.replace(path, their, content);
    if (done && index) this.agreed.index = index;
    return done;
  }

  private get draft(): string {
    return join(this.scratch, 'index');
  }

  private realIndex(): Promise<IndexSummary | undefined> {
    return readIndex(this.real.gitDir, this.real.path('index'));
  }
}
