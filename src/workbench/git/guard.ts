import { existsSync, lstatSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Variables } from '../../config/config.ts';
import { homeOf, isWithin } from '../../config/paths.ts';
import { messageOf } from '../../domain/errors.ts';
import type { HostMount } from '../../sandbox/backend.ts';
import { readJson, writeJson } from '../../util/json-file.ts';
import { disarmNewRepos } from './disarm.ts';
import { Exchange } from './exchange.ts';
import { findRepos, isDotGit, kindOf } from './find-repos.ts';
import { GitFolder, type PrivateFolder } from './git-folder.ts';
import { readIndex } from './index-file.ts';
import {
  type GuardedRepo,
  insidePath,
  layOutPrivate,
  layOutUnborn,
  locate,
  reposAround,
  type UsersRepo,
} from './private-repo.ts';
import { ReadOnlyPaths } from './read-only.ts';
import { effectiveSettings, type GitSetting } from './settings.ts';

/** On disk, so that another process can finish for one that was killed. */
interface Survey {
  folder: string;
  repos: GuardedRepo[];
  /** Every repo that was there before the agent. */
  known: string[];
  placeholders: string[];
  /** The `.git` that was made for a folder with no repo. */
  unborn?: string;
}

const LENT = '/daedalus/git';
const LAST_ROUNDS = 10;
/** These never come out, and may hold commits that are nowhere else. */
const STAYS_INSIDE = {
  'rebase-merge': 'a rebase that was under way',
  'rebase-apply': 'a rebase or `git am` that was under way',
  modules: 'the submodules that the agent added',
  worktrees: 'the worktrees that the agent added',
};

function removeIfEmpty(path: string): void {
  const kind = kindOf(path);
  if (kind === 'folder' && readdirSync(path).length === 0) rmdirSync(path);
  if (kind === 'file' && lstatSync(path).size === 0) rmSync(path);
}

/** A mount cannot be renamed, but the folder above it can, unless that is a mount too. */
function pinsFor(folder: string, paths: string[]): string[] {
  const above = (path: string): string[] => (path === folder ? [] : [path, ...above(dirname(path))]);
  return [...new Set(paths.flatMap((path) => above(dirname(path))))];
}

/**
 * Lets an agent use git in the user's folder without reaching its git folders. Each repo gets a private
 * one, with which commits, refs and the index are exchanged. Hooks and settings never come out.
 */
export class GitGuard {
  /** @param store A folder of this session's own, which no sandbox sees whole. */
  constructor(private readonly store: string) {}

  /** Returns the mounts that make up the workspace, outer ones first. */
  async prepare(folder: string, variables: Variables, alsoReadOnly: string[] = []): Promise<HostMount[]> {
    const root = join(folder, '.git');
    const unborn = kindOf(root) ? undefined : root;
    const found = (await findRepos(folder)).paths;
    const outermost = found.filter(
      (path) => !found.some((other) => other !== path && isDotGit(other) && isWithin(other, path)),
    );
    const known = [...new Set([root, ...outermost])];
    const repos = known.filter(isDotGit).flatMap((dotGit, index): GuardedRepo[] => {
      const isFile = kindOf(dotGit) === 'file';
      const dirs = locate(dotGit) ?? (dotGit === root && !isFile && { gitDir: root, commonDir: root });
      const inside = isFile ? `${LENT}/${index}/repo` : insidePath(folder, dotGit);
      return dirs ? [{ dotGit, ...dirs, inside, store: join(this.store, String(index)) }] : [];
    });
    const hidden = repos.map(({ dotGit }) => dotGit);
    const readOnly = new ReadOnlyPaths(folder, hidden, homeOf(variables));
    const survey: Survey = { folder, repos, known, unborn, placeholders: readOnly.placeholders };
    const protect = async ({ dotGit, gitDir, commonDir }: UsersRepo): Promise<GitSetting[]> => {
      const [settings, staged] = await Promise.all([
        effectiveSettings(gitDir, variables),
        readIndex(gitDir, join(gitDir, 'index')),
      ]);
      readOnly.addFor(dirname(dotGit), commonDir, settings);
      // The host's git would obey a repo that appeared in a submodule's empty folder.
      for (const link of staged?.gitlinks.map((path) => join(dirname(dotGit), path)) ?? [])
        if (!known.includes(join(link, '.git'))) readOnly.add(link, 'folder');
      return settings;
    };
    const mounts: HostMount[] = [];
    try {
      if (kindOf(root) !== 'file' && !locate(root)) layOutUnborn(root);
      for (const path of [...known, ...alsoReadOnly]) readOnly.add(path, 'folder');
      for (const repo of reposAround(folder)) await protect(repo);
      for (const [index, repo] of repos.entries()) {
        const settings = await protect(repo);
        mounts.push(...layOutPrivate(folder, repo, `${LENT}/lent/${index}`, settings, variables));
        await this.exchangeOf(repo).start();
      }
    } catch (error) {
      this.removePlaceholders(survey);
      throw error;
    }
    await writeJson(join(this.store, 'survey.json'), survey);

    const inPlace = (hostPath: string, writable: boolean): HostMount => ({
      hostPath,
      target: insidePath(folder, hostPath),
      writable,
    });
    const pins = pinsFor(folder, [...hidden, ...readOnly.paths]).filter((path) => !readOnly.covers(path));
    return [
      ...[folder, ...pins].map((path) => inPlace(path, true)),
      ...readOnly.paths.map((path) => inPlace(path, false)),
      ...mounts,
    ].sort((one, other) => one.target.length - other.target.length);
  }

  /** Returns the function that does one round for every repo, while the sandbox runs. */
  connect(reach: (gitDir: string) => PrivateFolder): () => Promise<void> {
    const exchanges = this.survey()!.repos.map((repo) => this.exchangeOf(repo, reach(repo.inside)));
    return async () => {
      for (const exchange of exchanges) await exchange.run();
    };
  }

  /** Call it once the sandbox is gone. Returns what the user must know. */
  async finish(session: string): Promise<string[]> {
    const survey = this.survey();
    if (!survey) return [];
    const isThere = existsSync(survey.folder);
    const { notes, complete } = isThere
      ? await disarmNewRepos(survey.folder, survey.known, session)
      : { notes: [], complete: false };
    for (const [index, repo] of survey.repos.entries()) {
      const unsent = await this.lastExchange(repo, complete).catch((error: unknown) => [messageOf(error)]);
      const { rescued } = this.exchangeOf(repo);
      if (rescued.length > 0)
        notes.push(
          `You and the agent changed the same branch or stash in ${dirname(repo.dotGit)}, and yours stands. To take the agent’s commits, merge or apply: ${rescued.join(' ')}`,
        );
      const stranded = Object.entries(STAYS_INSIDE).filter(([name]) =>
        kindOf(join(repo.store, 'repo', name)),
      );
      const left = [...unsent, ...stranded.map(([, what]) => what)];
      if (left.length === 0) continue;
      const kept = `${this.store}-kept-${session}-${index}`;
      renameSync(join(repo.store, 'repo'), kept);
      notes.push(
        `Not all of the sandbox’s git folder reached ${repo.gitDir}: ${left.slice(0, 5).join(', ')}. It is kept as ${kept}. The agent wrote it, so run no git in there.`,
      );
    }
    if (isThere) this.removePlaceholders(survey);
    return notes;
  }

  /** The user's own git may hold a lock for a moment. */
  private async lastExchange(repo: GuardedRepo, admitsGitlinks: boolean): Promise<string[]> {
    if (!existsSync(join(repo.store, 'repo'))) return [];
    const folder = new GitFolder(join(repo.store, 'repo'));
    // Nothing is written there any more, since the agent may have left links for that.
    const readOnly: PrivateFolder = {
      listAll: () => folder.listAll(),
      read: (path, offset) => folder.read(path, offset),
      replace: () => false,
      discard: () => undefined,
    };
    const exchange = this.exchangeOf(repo, readOnly, admitsGitlinks);
    let unsent = await exchange.run();
    for (let round = 1; unsent.length > 0 && round < LAST_ROUNDS; round++)
      unsent = await sleep(100).then(() => exchange.run());
    return unsent;
  }

  private exchangeOf(
    { gitDir, commonDir, store }: GuardedRepo,
    inside: PrivateFolder = new GitFolder(join(store, 'repo')),
    admitsGitlinks = false,
  ): Exchange {
    return new Exchange(new GitFolder(gitDir, commonDir), inside, store, admitsGitlinks);
  }

  private survey(): Survey | undefined {
    return readJson(join(this.store, 'survey.json'));
  }

  private removePlaceholders({ placeholders, unborn }: Survey): void {
    placeholders.toReversed().forEach(removeIfEmpty);
    if (unborn && !existsSync(join(unborn, 'HEAD'))) rmSync(unborn, { recursive: true, force: true });
  }
}
