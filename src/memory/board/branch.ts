import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BRANCH_RULE, isBranchName } from '../../config/branch-name.ts';
import { FinalError, InputError, messageOf } from '../../domain/errors.ts';
import { redact } from '../../domain/redact.ts';
import { type GitOptions, splitOnNul } from '../../git/git.ts';
import { type Project, projectGit } from '../project.ts';
import { readSettings } from '../settings.ts';

const NETWORK_MS = 60_000;
const MAX_FILE_BYTES = 256 * 1024;

/** The board's git branch. Nothing here touches HEAD, the index or the working tree. */
export class BoardBranch {
  readonly name: string;
  readonly remote: string;
  private readonly localRef: string;
  private readonly trackingRef: string;
  private shared?: Promise<boolean>;

  constructor(private readonly project: Project) {
    if (!project.inGit) throw new InputError('The board is a git branch. Run this inside a git repository.');
    ({ 'board.branch': this.name, 'board.remote': this.remote } = readSettings(project));
    if (!isBranchName(this.name)) throw new InputError(`board.branch ${BRANCH_RULE}.`);
    this.localRef = `refs/heads/${this.name}`;
    this.trackingRef = `refs/remotes/${this.remote}/${this.name}`;
  }

  /** As last fetched, or else the local branch. Undefined before the first post. */
  async tip(): Promise<string | undefined> {
    const refs = [this.trackingRef, this.localRef];
    const lines = (await this.git(['for-each-ref', '--format=%(refname) %(objectname)', ...refs])).split(
      '\n',
    );
    const tips = new Map(lines.map((line) => line.split(' ') as [string, string]));
    return tips.get(this.trackingRef) ?? tips.get(this.localRef);
  }

  /** A repository without any remote keeps its board on a local branch, for the sessions that share it. */
  isShared(): Promise<boolean> {
    return (this.shared ??= this.git(['remote']).then((output) => {
      const remotes = output.split('\n').filter(Boolean);
      if (remotes.length === 0 || remotes.includes(this.remote)) return remotes.length > 0;
      throw new InputError(
        `There is no remote "${this.remote}". Choose one of ${remotes.join(', ')} with \`daedalus config --project board.remote NAME\`.`,
      );
    }));
  }

  async fetch(timeoutMs = NETWORK_MS): Promise<void> {
    if (!(await this.isShared())) return;
    const flags = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
    const fetch = (): Promise<void> =>
      this.reach(['fetch', '-q', ...flags, this.remote, `+${this.localRef}:${this.trackingRef}`], timeoutMs);
    try {
      await fetch().catch((error: unknown) => {
        // Another session of this clone was fetching too.
        if (/cannot lock ref|unable to update local ref|incorrect old value/.test(messageOf(error)))
          return fetch();
        throw error;
      });
    } catch (error) {
      if (!messageOf(error).includes("couldn't find remote ref")) throw error;
      // A board that was deleted must not come back with the next post.
      await this.git(['update-ref', '-d', this.trackingRef]);
    }
  }

  /** Where this clone keeps what it can work out again. */
  async cacheFile(name: string): Promise<string> {
    return join(
      await this.git(['rev-parse', '--path-format=absolute', '--git-common-dir']),
      'daedalus',
      name,
    );
  }

  /** The blob of each file, by its path. One that is too large for a post has none. */
  async files(tip: string): Promise<Map<string, string>> {
    const entries = splitOnNul(await this.git(['ls-tree', '-r', '-l', '-z', tip, '--', 'threads']));
    return new Map(
      entries.map((entry) => {
        const [, type, blob = '', size] = entry.slice(0, entry.indexOf('\t')).split(/ +/);
        return [
          entry.slice(entry.indexOf('\t') + 1),
          type === 'blob' && Number(size) <= MAX_FILE_BYTES ? blob : '',
        ];
      }),
    );
  }

  async read(blobs: string[]): Promise<Map<string, string>> {
    const wanted = [...new Set(blobs)].filter(Boolean);
    if (wanted.length === 0) return new Map();
    const divider = randomUUID();
    const output = await this.git(['cat-file', '--buffer', `--batch=${divider}`], {
      input: `${wanted.join('\n')}\n`,
    });
    const [, ...texts] = output.split(`${divider}\n`);
    return new Map(wanted.map((blob, index) => [blob, texts[index] ?? '']));
  }

  async refuseIfInUse(tip: string | undefined): Promise<void> {
    const [worktrees, top] = await Promise.all([
      this.git(['worktree', 'list', '--porcelain']),
      tip ? this.git(['ls-tree', '-z', '--name-only', tip]) : '',
    ]);
    if (worktrees.split('\n').includes(`branch ${this.localRef}`)) {
      throw new InputError(`The branch ${this.name} is checked out. Switch to another one, and post again.`);
    }
    if (splitOnNul(top).some((entry) => !/^(threads$|README|\.)/i.test(entry))) {
      throw new InputError(
        `The branch ${this.name} holds more than a board. Name one of its own with \`daedalus config --project board.branch NAME\`.`,
      );
    }
  }

  /** A commit that adds JSON files to `tip`. */
  async commit(
    tip: string | undefined,
    files: Record<string, object>,
    author: string,
    message: string,
  ): Promise<string> {
    const folder = mkdtempSync(join(tmpdir(), 'daedalus-board-'));
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    const privately = (args: string[], input?: string): Promise<string> =>
      this.git(['-c', 'core.sparseCheckout=false', '-c', 'core.splitIndex=false', ...args], { env, input });
    try {
      const entries = await Promise.all(
        Object.entries(files).map(async ([path, value]) => {
          const input = `${JSON.stringify(value, null, 2)}\n`;
          return `100644 ${await this.git(['hash-object', '-w', '--stdin'], { input })}\t${path}\0`;
        }),
      );
      if (tip) await privately(['read-tree', tip]);
      await privately(['update-index', '-z', '--index-info'], entries.join(''));
      const args = [
        'commit-tree',
        await privately(['write-tree']),
        ...(tip ? ['-p', tip] : []),
        '-m',
        message,
      ];
      const standIn = ['-c', `user.name=${author}`, '-c', 'user.email=board@daedalus.invalid'];
      // Git refuses to commit for someone who has set no name or address.
      return await this.git(args).catch(() => this.git([...standIn, ...args]));
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** Moves the board from `tip` to `commit`. It fails if another post came first, and never overwrites one. */
  async publish(tip: string | undefined, commit: string): Promise<void> {
    if (!(await this.isShared()))
      return void (await this.git(['update-ref', this.localRef, commit, tip ?? '']));
    const flags = ['--no-follow-tags', '--recurse-submodules=no'];
    await this.reach(['push', '-q', ...flags, this.remote, `${commit}:${this.localRef}`], NETWORK_MS);
    // Git does not do this itself in a clone of a single branch. If it fails, the next fetch does it.
    await this.git(['update-ref', this.trackingRef, commit], { accept: [128] });
  }

  private async reach(args: string[], timeoutMs: number): Promise<void> {
    const signal = AbortSignal.timeout(timeoutMs);
    await this.git(args, { signal, env: { GIT_TERMINAL_PROMPT: '0' } }).catch((error: unknown) => {
      const cause = signal.aborted ? `no answer in ${timeoutMs / 1000} s` : redact(messageOf(error), {});
      throw new FinalError(`\`git ${args[0]} ${this.remote}\` failed: ${cause}`);
    });
  }

  private git(args: string[], options?: GitOptions): Promise<string> {
    return projectGit(this.project, args, options);
  }
}
