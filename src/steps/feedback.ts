import { stripVTControlCharacters } from 'node:util';
import type { Answers } from '../domain/follow-up.ts';
import type { Remark } from '../domain/pull-request.ts';
import { redact } from '../domain/redact.ts';
import { verdictsOf } from '../domain/remarks.ts';
import { clip, clipMiddle, oneLine, someOf } from '../domain/text.ts';
import type { Forge } from '../forges/forge.ts';
import { maskSecrets } from '../proof/secret-scan.ts';
import { readMaterial, saveMaterial } from './material.ts';
import { replyMarker, trustedRemarks } from './pull-request-watch.ts';
import type { Site } from './site.ts';
import { fenced } from './templates.ts';

export const FEEDBACK = 'feedback';

const REMARK_CHARACTERS = 12_000;
const EARLIER = { remarks: 6, characters: 1500 };
const LOGS = { shown: 8, characters: 60_000 };
/** What CI systems put before each line. */
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z /gm;

function remarksOn(
  { context: { input } }: Site,
  forge: Forge,
  pull = input.options!.round!.pullRequest,
): Promise<Remark[]> {
  return trustedRemarks(forge, pull, input.settings.followUp?.bots ?? []);
}

export async function isApproved(site: Site, forge: Forge, pull?: number): Promise<boolean> {
  return verdictsOf(await remarksOn(site, forge, pull)).approved;
}

function describeRequest(remark: Remark, index: number, all: Remark[]): object {
  const { author, path, line, thread, body } = remark;
  const before = all
    .slice(0, all.indexOf(remark))
    .filter((each) => thread !== undefined && each.thread === thread);
  return {
    number: index + 1,
    author: oneLine(author, 100),
    place: path && oneLine(line ? `${path}:${line}` : path, 300),
    text: clip(body, REMARK_CHARACTERS),
    earlier: before.slice(-EARLIER.remarks).map((each) => ({
      author: each.marker ? 'Daedalus' : oneLine(each.author, 100),
      text: clip(each.body, EARLIER.characters),
    })),
  };
}

async function describeChecks(site: Site, forge: Forge): Promise<object[]> {
  const { pullRequest, checks: names } = site.context.input.options!.round!;
  if (names.length === 0) return [];
  const pull = await forge.pulls.get(pullRequest);
  const failed = (await forge.pulls.checks(pull)).filter(
    ({ name, state }) => names.includes(name) && state === 'failed',
  );
  const shown = failed.slice(0, LOGS.shown);
  // A CI job holds secrets, and an agent must hold none.
  const clean = async (text: string, limit: number): Promise<string> => {
    const plain = redact(stripVTControlCharacters(text).replace(TIMESTAMP, ''), site.host.secrets(site.run));
    return fenced(clipMiddle(await maskSecrets(plain), limit));
  };
  return Promise.all(
    shown.map(async (check) => {
      const log = await forge.pulls.logOf(pull, check);
      return {
        name: oneLine(check.name, 200),
        summary: check.summary && (await clean(check.summary, 3000)),
        log: log && (await clean(log, LOGS.characters / shown.length)),
      };
    }),
  );
}

/** Fetches what the round is about, for all of its agents. Returns whether anything is left to respond to. */
export async function gatherFeedback(site: Site, forge: Forge): Promise<boolean> {
  const round = site.context.input.options!.round!;
  const [all, checks] = await Promise.all([remarksOn(site, forge), describeChecks(site, forge)]);
  const remarks = all.filter(({ id }) => round.remarks.includes(id));
  await saveMaterial(site, FEEDBACK, {
    remarks,
    round: {
      conflicts: round.conflicts,
      requests: remarks.map((remark, index) => describeRequest(remark, index, all)),
      hasRequests: remarks.length > 0,
      checks,
      failedChecks: checks.length > 0 && oneLine(someOf(round.checks, 20), 2000),
    },
  });
  return remarks.length + checks.length > 0;
}

/** Answers each request in its thread. Whether anything was pushed is Daedalus's word, and not the agent's. */
export async function postAnswers(
  site: Site,
  forge: Forge,
  step: string,
  pushed: string | undefined,
): Promise<void> {
  const { pullRequest, checks } = site.context.input.options!.round!;
  const { summary, replies } = site.record(step, 'agent')!.result as Answers;
  const { remarks } = readMaterial<{ remarks: Remark[] }>(site, FEEDBACK)!;
  const outcome = pushed
    ? `_This round was tested and pushed as ${pushed.slice(0, 12)}._`
    : '_Nothing was changed._';
  const post = async (said: string, marker: string, to?: Remark): Promise<void> => {
    const text = `${outcome}\n\n${await maskSecrets(said)}`;
    await forge.pulls.ensureComment(pullRequest, { text, marker }, to);
  };
  for (const [index, remark] of remarks.entries()) {
    const reply = replies.find(({ remark: number }) => number === index + 1)?.reply ?? summary;
    const quote = remark.thread === undefined ? `> ${oneLine(remark.body, 200)}\n\n` : '';
    await post(quote + reply, replyMarker(remark), remark);
  }
  if (checks.length > 0)
    await post(`On the failure of ${someOf(checks, 10)}: ${summary}`, `checks-${site.run}`);
}
