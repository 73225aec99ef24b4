import type { Variables } from '../config/config.ts';
import { FinalError, InputError } from '../domain/errors.ts';
import type { PullRequest } from '../domain/pull-request.ts';
import type { GitCredential } from '../forges/forge.ts';
import { GitError } from './git.ts';
import type { Mirror } from './mirror.ts';

const PASSING_FAULT =
  /could not resolve|timed out|failed to connect|couldn't connect|connection (reset|refused|closed)|early EOF|returned error: (5\d\d|429)|RPC failed|too slow|temporar|cannot lock ref/i;

/** The settings by which users tell git how to reach a host. Other `GIT_` variables would redirect the mirror. */
const KEPT_GIT_VARIABLES = /^GIT_(SSH|SSL_|ASKPASS|PROXY_|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|EXEC_PATH)/;

export const FETCH_OPTIONS = [
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--update-shallow',
];

/** Holds `heads` and `tags` as the remote has them. */
export const PUBLISHED = 'refs/published';

export type Setting = [key: string, value: string];

/** The environment of a git that talks to another repo. */
export function networkEnv(environment: Variables, own: Setting[]): Record<string, string | undefined> {
  const settings = [['http.lowSpeedLimit', '1'], ['http.lowSpeedTime', '120'], ...own];
  const inherited = Object.entries(environment).filter(
    ([name]) => !name.startsWith('GIT_') || KEPT_GIT_VARIABLES.test(name),
  );
  return {
    GIT_CONFIG_GLOBAL: undefined,
    GIT_CONFIG_NOSYSTEM: undefined,
    ...Object.fromEntries(inherited),
    LC_ALL: 'C',
    GIT_TERMINAL_PROMPT: '0',
    GCM_INTERACTIVE: 'never',
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key] as const,
        [`GIT_CONFIG_VALUE_${index}`, value] as const,
      ]),
    ),
  };
}

export function signedInEnv(
  url: string,
  credential: GitCredential | undefined,
  environment: Variables,
): Record<string, string | undefined> {
  const settings: Setting[] = [];
  if (credential && /^https?:/.test(url)) {
    // In the environment, and not in the URL, so that no process list or error message shows it.
    const basic = Buffer.from(`${credential.username}:${credential.password}`).toString('base64');
    settings.push([`http.${url}.extraHeader`, `Authorization: Basic ${basic}`], ['credential.helper', '']);
  }
  return networkEnv(environment, settings);
}

export function isPassingFault(message: string): boolean {
  return PASSING_FAULT.test(message) && !/HTTP 4\d\d/.test(message);
}

/** Fetches into the mirror, and pushes from it, with the user's own git settings and helpers. */
export class Remote {
  private readonly env: Record<string, string | undefined>;

  constructor(
    private readonly mirror: Mirror,
    private readonly url: string,
    credential: GitCredential | undefined,
    environment: Variables,
    private readonly signal?: AbortSignal,
  ) {
    this.env = signedInEnv(url, credential, environment);
  }

  /** The default branch, and the tips of those of the named branches that exist. */
  async survey(branches: string[]): Promise<{ defaultBranch?: string; tips: Map<string, string> }> {
    const refs = branches.map((branch) => `refs/heads/${branch}`);
    const listing = await this.run('read', ['ls-remote', '--symref', '--', this.url, 'HEAD', ...refs]);
    const defaultBranch = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
    const tips = new Map(
      [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, id, branch]) => [branch!, id!]),
    );
    const head = /^(\w+)\tHEAD$/m.exec(listing)?.[1];
    if (defaultBranch && head) tips.set(defaultBranch, head);
    return { defaultBranch, tips };
  }

  /** Returns the branch's tip. With `expected` already in the mirror, nothing is fetched. */
  async fetch(branch: string, expected?: string, options: string[] = []): Promise<string> {
    const ref = `refs/remotes/origin/${branch}`;
    const tip = (): Promise<string> =>
      this.mirror.git(['rev-parse', '--quiet', '--verify', ref], { accept: [1] });
    if (expected && expected === (await tip())) return expected;
    await this.run('fetch', [
      'fetch',
      ...FETCH_OPTIONS,
      ...options,
      '--',
      this.url,
      `+refs/heads/${branch}:${ref}`,
    ]);
    return tip();
  }

  async fetchPublished(): Promise<void> {
    const specs = ['heads', 'tags'].map((kind) => `+refs/${kind}/*:${PUBLISHED}/${kind}/*`);
    await this.run('fetch', ['fetch', ...FETCH_OPTIONS, '--prune', '--', this.url, ...specs]);
  }

  /** Fetches a commit that need be on no branch, which is kept as `into`. */
  async fetchCommit(commit: string, into: string): Promise<void> {
    await this.run('fetch', ['fetch', ...FETCH_OPTIONS, '--', this.url, `+${commit}:${into}`]);
  }

  /** Fetches a pull request, which is kept as `into`, and its base branch. Returns that branch's tip. */
  async fetchPull({ base, fetchRef, headCommit }: PullRequest, into: string): Promise<string> {
    const ref = `refs/remotes/origin/${base}`;
    const specs = [`+refs/heads/${base}:${ref}`, `+${fetchRef}:${into}`];
    await this.run('fetch', ['fetch', ...FETCH_OPTIONS, '--', this.url, ...specs]);
    const [arrived, tip] = await Promise.all([
      /^[0-9a-f]{40,64}$/.test(headCommit) && this.mirror.isAncestor(headCommit, into),
      this.mirror.git(['rev-parse', '--verify', ref]),
    ]);
    // A forge moves the ref a moment after a push, and someone may have pushed again.
    if (!arrived) throw new Error(`${fetchRef} does not have the pull request’s latest commit yet.`);
    return tip;
  }

  /** Pushes only if the branch is where `lease` says, or absent when that is empty. Safe to repeat. */
  async push(commit: string, branch: string, lease: string, { dryRun = false } = {}): Promise<void> {
    const ref = `refs/heads/${branch}`;
    const options = [
      '--porcelain',
      '--no-verify',
      '--no-follow-tags',
      '--no-signed',
      '--recurse-submodules=no',
    ];
    const guards = [`--force-with-lease=${ref}:${lease}`, ...(dryRun ? ['--dry-run'] : [])];
    await this.run('push to', ['push', ...options, ...guards, '--', this.url, `${commit}:${ref}`]);
  }

  private async run(verb: string, args: string[]): Promise<string> {
    try {
      return await this.mirror.git(args, { env: this.env, signal: this.signal });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const message = `Could not ${verb} ${this.url}: ${error.message}`;
      if (/stale info/.test(message))
        throw new FinalError(
          `${message}\nSomeone else pushed to this branch, and Daedalus will not overwrite it. Rename or delete it there.`,
        );
      if (/remote rejected/.test(message))
        throw new FinalError(`${message}\nMend that, or the remote’s rules for this branch, then resume.`);
      if (isPassingFault(message)) throw new Error(message, { cause: error });
      if (/does not appear to be a git repository/.test(message)) throw new InputError(message);
      if (/couldn't find remote ref/.test(message))
        throw new FinalError(`${message}\nIt has been deleted there, or the forge does not offer it.`);
      throw new FinalError(
        `${message}\nCheck the URL, and that your token or SSH key may ${verb} this repo.`,
      );
    }
  }
}
