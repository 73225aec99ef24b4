import { InputError } from '../domain/errors.ts';
import type { StoredEvent } from '../domain/events.ts';
import { REPORT_FILES, type ReviewReport } from '../domain/review-report.ts';
import {
  type Place,
  type RunDiff,
  runDiffSchema,
  type RunResults,
  runResultsSchema,
  type Span,
  type TranscriptPage,
  transcriptPageSchema,
} from '../domain/run-details.ts';
import type { RunStatus } from '../domain/status.ts';
import { timelineOf } from '../domain/timeline.ts';
import type { PageQuery, RunPage } from '../temporal/read-status.ts';
import { askAboutFile, Follower, listRunFiles, readRunFile } from './follow.ts';
import type { Session } from './session.ts';
import { isBlank, locate, type RunReport } from './status.ts';
import { askWorker } from './worker-api.ts';

/** Open runs come first, and then those that ended last. */
export async function pageRuns(session: Session, query: PageQuery): Promise<RunPage> {
  if (isBlank(session)) return { runs: [], next: null };
  const { pageExecutions } = await import('../temporal/read-status.ts');
  const client = await session.temporal();
  return pageExecutions(client, query).catch(async (error: unknown) => {
    if (!query.cursor) throw error;
    // Temporal calls a bad cursor a fault of its own. If it answers without, the cursor was to blame.
    await pageExecutions(client, { ...query, cursor: undefined });
    throw new InputError('The cursor is not the `next` of a page. Leave it out to start again.');
  });
}

export async function listRunEvents(
  session: Session,
  id: string,
): Promise<{ events: StoredEvent[]; status: RunReport }> {
  const events: StoredEvent[] = [];
  const follower = new Follower(session, await locate(session, id), {
    onEvent: (event) => events.push(event),
  });
  return { events, status: await follower.catchUp() };
}

export async function getTimeline(session: Session, id: string): Promise<Span[]> {
  const { events, status } = await listRunEvents(session, id);
  return timelineOf(events, status.ended_at);
}

/** The proof of each test gate, and each review's findings, also while the run goes on. */
export async function getRunResults(session: Session, status: RunStatus): Promise<RunResults> {
  const { id, host } = status;
  if (!host) return { goal: null, proofs: [], reviews: [] };
  const results = runResultsSchema.parse(await (await askWorker(session, host, `runs/${id}/results`)).json());
  if (!status.review || !(await listRunFiles(session, status)).includes(REPORT_FILES.json)) return results;
  const report = JSON.parse(await readRunFile(session, status, REPORT_FILES.json)) as ReviewReport;
  return { ...results, reviews: [asReview(report)] };
}

function asReview({ result, commit, findings, failures }: ReviewReport): RunResults['reviews'][number] {
  const verdict = ({ clean: 'pass', findings: 'advisory', incomplete: 'escalate' } as const)[result];
  return {
    ...{ step: 'review', role: 'pull request review', commit },
    review: {
      verdict,
      summary: failures.map(({ role, error }) => `${role} did not finish: ${error}`).join('\n'),
      findings: findings.map(({ tier, file, line, title, detail }) => ({
        ...{ file, line },
        severity: `${tier} confidence`,
        message: `${title}\n${detail}`,
      })),
      criteria: [],
    },
  };
}

/** Up to the run's latest commit. Null before it has one, and once its worker has let go of that. */
export async function getRunDiff(
  session: Session,
  { id, host, current_sha }: RunStatus,
): Promise<RunDiff | null> {
  if (!host || !current_sha) return null;
  const reply = await askWorker(session, host, `runs/${id}/diff/${current_sha}`);
  return runDiffSchema.nullable().parse(await reply.json());
}

/** One page of a transcript or a log, which `listRunFiles` names. */
export async function readTranscript(
  session: Session,
  status: RunStatus,
  name: string,
  { from, before }: Place = {},
): Promise<TranscriptPage> {
  const place = from !== undefined ? `?from=${from}` : before !== undefined ? `?before=${before}` : '';
  return transcriptPageSchema.parse(await (await askAboutFile(session, status, name, 'pages', place)).json());
}
