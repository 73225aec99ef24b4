import { z } from 'zod';
import { decodeText } from '../config/text-file.ts';
import { gitBytes } from '../git/git.ts';
import type { Edit, Mirror } from '../git/mirror.ts';
import type { Remote } from '../git/remote.ts';
import type { Host } from '../steps/host.ts';
import { mergeState, STARTERS, type State, STATE_FILES, stateOf, statePaths } from './state.ts';

const TRAILER = 'Daedalus-Session: ';
const PUSH_TRIES = 5;
const commitId = z.string().regex(/^[0-9a-f]{40,64}$/);

const markSchema = z.object({
  /** Names the save, so that none is made twice. */
  save: z.string(),
  /** The delivered commit that the unfinished work lies on: the base's tip, or an open pull request's. */
  foundation: commitId,
  /** The base's commit whose state files have been merged in. */
  base: commitId,
  paths: z.record(z.enum(STATE_FILES), z.string()),
  delivery: z.object({ branch: z.string(), url: z.string().nullable() }).optional(),
});

/** What each of Daedalus's commits on the branch says in a trailer. With it, the branch alone lets any host go on. */
export type Mark = z.infer<typeof markSchema>;

export interface Content {
  /** Any commit or tree. Its own state files do not count. */
  code: string;
  state: State;
}

export interface Save extends Content {
  mark: Mark;
  subject: string;
  /** The branch's commit that this was made from. Undefined where there is no branch yet. */
  from: string | undefined;
}

/** The branch that holds the state files and the unfinished work. It only moves forward, and is never merged. */
export class WorkingBranch {
  readonly mirror: Mirror;

  constructor(
    private readonly host: Host,
    private readonly url: string,
    private readonly remote: Remote,
    readonly name: string,
  ) {
    this.mirror = host.mirrors.of(url);
  }

  /** The tips of this branch and of the base, both fetched. `base` left out is the default branch. */
  async survey(base?: string): Promise<{ tip?: string; baseTip?: string; isMainLine: boolean }> {
    await this.host.mirrors.inTurn(this.url, () => this.mirror.ensureCreated());
    const { defaultBranch, tips } = await this.remote.survey([this.name, ...(base ? [base] : [])]);
    const branch = base ?? defaultBranch;
    return {
      tip: await this.fetch(this.name, tips),
      baseTip: branch && (await this.fetch(branch, tips)),
      isMainLine: [base, defaultBranch].includes(this.name),
    };
  }

  async tipOf(branch: string): Promise<string | undefined> {
    return this.fetch(branch, (await this.remote.survey([branch])).tips);
  }

  async markOf(commit: string): Promise<Mark | undefined> {
    const message = await this.mirror.git(['log', '-1', '--format=%B', `--grep=^${TRAILER}{`, commit]);
    const line = message.split('\n').findLast((each) => each.startsWith(TRAILER));
    try {
      return markSchema.parse(JSON.parse(line!.slice(TRAILER.length)));
    } catch {
      return undefined;
    }
  }

  /** The latest commit on it that no session made. */
  lastEdit(commit: string): Promise<string> {
    const filter = ['--first-parent', '--invert-grep', `--grep=^${TRAILER}`];
    return this.mirror.git(['log', '-1', '--format=%H', ...filter, commit]);
  }

  async pathsAt(commit: string): Promise<State> {
    const tree = await this.mirror.tree(commit);
    return statePaths((path) => tree.has(path));
  }

  /** A file that is missing, or is a link, reads as in `otherwise`. `lenient` takes bytes that are not text too. */
  async stateAt(commit: string, paths: State, otherwise = STARTERS, lenient = false): Promise<State> {
    const tree = await this.mirror.tree(commit);
    const texts = await Promise.all(
      STATE_FILES.map(async (file) => {
        const entry = tree.get(paths[file]);
        if (!entry?.mode.startsWith('100')) return otherwise[file];
        const args = [`--git-dir=${this.mirror.dir}`, 'cat-file', 'blob', entry.id];
        const { stdout } = await gitBytes(args, { run: this.host.volumes.run });
        const bytes = lenient ? Buffer.from(stdout.toString().replaceAll('\0', '')) : stdout;
        return decodeText(`${paths[file]} in commit ${commit.slice(0, 12)}`, bytes);
      }),
    );
    return stateOf((file) => texts[STATE_FILES.indexOf(file)]!);
  }

  /** The tree of `code`, with the state files as `source` has them, or without them. */
  async withStateOf(code: string, paths: State, source?: string): Promise<string> {
    const tree = source ? await this.mirror.tree(source) : undefined;
    return this.mirror.editTree(
      code,
      Object.values(paths).map((path): Edit => [path, tree?.get(path) ?? null]),
    );
  }

  /** A three-way merge of all but the state files, whatever their history. A conflict is left as its markers. */
  async mergeCode(paths: State, base: string, ours: string, theirs: string): Promise<string> {
    const [old, own, other] = await Promise.all(
      [base, ours, theirs].map((each) => this.withStateOf(each, paths)),
    );
    if (old === other || own === other) return own!;
    if (old === own) return other!;
    const commit = (tree: string, ...parent: string[]): Promise<string> =>
      this.mirror.git(['commit-tree', tree, ...parent, '-m', 'Side']);
    const root = await commit(old!);
    // Of a binary file, git keeps the first side.
    return (await this.mirror.merge(await commit(other!, '-p', root), await commit(own!, '-p', root))).tree;
  }

  /** Commits and pushes, on top of whatever others have pushed since `from`. Returns the new tip. Safe to repeat. */
  async save(save: Save): Promise<string> {
    for (let tries = 1; ; tries++) {
      const tip = await this.tipOf(this.name);
      const earlier = tip && (await this.find(save, tip));
      if (earlier) return earlier;
      const commit = await this.commit(save, tip ?? save.from);
      try {
        await this.remote.push(commit, this.name, tip ?? '');
        return commit;
      } catch (error) {
        if (tries === PUSH_TRIES || tip === (await this.tipOf(this.name))) throw error;
      }
    }
  }

  /** The commit of an earlier attempt at this save. */
  private async find({ mark, from }: Save, tip: string): Promise<string> {
    if (tip === from) return (await this.markOf(tip))?.save === mark.save ? tip : '';
    const own = `--grep=${TRAILER}{"save":${JSON.stringify(mark.save)}`;
    return this.mirror.git(['log', '-1', '--format=%H', '-F', own, tip, ...(from ? [`^${from}`] : [])]);
  }

  private async commit(save: Save, tip: string | undefined): Promise<string> {
    const { mirror } = this;
    const { save: name, ...mark } = save.mark;
    const { paths, foundation } = mark;
    let { code, state } = save;
    if (tip && tip !== save.from) {
      const from = save.from ?? foundation;
      const old = await this.stateAt(from, paths);
      state = mergeState(old, state, await this.stateAt(tip, paths, old));
      code = await this.mergeCode(paths, from, code, tip);
    }
    const bare = await this.withStateOf(code, paths);
    const tree = await mirror.editTree(
      bare,
      STATE_FILES.map((file): Edit => [paths[file], state[file]]),
    );
    const hasFoundation = tip && (await mirror.isAncestor(foundation, tip));
    const parents = [...(tip ? [tip] : []), ...(hasFoundation ? [] : [foundation])];
    // The gate tests what is delivered. The repo's CI need not run on each half-done step.
    const message = `${save.subject}\n\n[skip ci]\n\n${TRAILER}${JSON.stringify({ save: name, ...mark })}\n`;
    return mirror.commit(name, tree, parents, message);
  }

  private async fetch(branch: string, tips: Map<string, string>): Promise<string | undefined> {
    const tip = tips.get(branch);
    return tip && this.host.mirrors.inTurn(this.url, () => this.remote.fetch(branch, tip));
  }
}
