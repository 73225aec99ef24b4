import pLimit from 'p-limit';
import { findEntries } from '../config/edit-repos.ts';
import { runningWorker } from '../config/state-files.ts';
import { InputError } from '../domain/errors.ts';
import type { Programme } from '../domain/programme.ts';
import type { Crew } from '../domain/programme-run.ts';
import type { Secrets } from '../domain/secrets.ts';
import { remoteKey } from '../forges/remote-url.ts';
import { resolveTarget, templateOf } from './run-target.ts';
import type { Session } from './session.ts';
import { readyToStart } from './start-run.ts';

const RESOLVED_AT_ONCE = 8;

/** Fixes each project's settings, starts the service if it is the embedded one, and leaves the keys for `id` with it. */
export async function assembleCrew(
  session: Session,
  id: string,
  { name, projects, deps }: Programme,
  budgetUsd?: number,
): Promise<{ crew: Crew; secrets: Secrets; notes: string[] }> {
  const { config } = session;
  findEntries(config, projects);
  const members = await pLimit(RESOLVED_AT_ONCE).map(projects, async (repo) => {
    const target = await resolveTarget(config, { repo, budgetUsd, cwd: config.dataDir }, id);
    const { template, notes } = await templateOf(target, {});
    return { template, remotes: target.secrets.remotes, notes: notes.map((note) => `${repo}: ${note}`) };
  });
  const templates = members.map(({ template }) => template);
  const keys = templates.map(({ repo }) => remoteKey(repo.url));
  const twin = keys.findIndex((key, at) => keys.indexOf(key) < at);
  if (twin >= 0)
    throw new InputError(
      `${projects[keys.indexOf(keys[twin]!)]} and ${projects[twin]} are one repo. Take one out of the programme.`,
    );
  const remotes = Object.fromEntries(members.flatMap((member) => Object.entries(member.remotes ?? {})));
  const secrets = { ...config.secrets, remotes };
  const notes = [...members.flatMap((member) => member.notes), ...(await readyToStart(session, id, secrets))];
  const edges = deps.map(({ upstream, downstream, strategy }) => ({ upstream, downstream, strategy }));
  const host = runningWorker(config)?.host ?? null;
  return { crew: { id, host, templates, programme: { name, projects, deps: edges } }, secrets, notes };
}

export function refuseEmpty({ name, projects }: Programme): void {
  if (projects.length === 0)
    throw new InputError(
      `${name} has no projects. Add them with \`daedalus programmes add-project ${name} PROJECT\`.`,
    );
}
