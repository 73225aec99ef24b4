import { type ReactNode, useMemo } from 'react';
import type { RunResults } from '../../../domain/run-details.ts';
import { timelineOf } from '../../../domain/timeline.ts';
import type { InboxEntry, Report } from '../../api/schemas.ts';
import { path, useApi } from '../api.ts';
import { InboxItem } from '../inbox/inbox-item.tsx';
import { useEvents } from '../live.ts';
import { Badge } from '../parts/badge.tsx';
import { RunDiffView, Transcripts } from '../parts/on-demand.ts';
import { Outside, Page, Tabs } from '../parts/page.tsx';
import { Boundary, Loaded, Notice } from '../parts/states.tsx';
import { Abandon, Steer } from './controls.tsx';
import { Overview } from './overview.tsx';
import { Findings, Proofs } from './results.tsx';
import { Elapsed, Spent } from './run-table.tsx';

const TABS: [string, string][] = [
  ['', 'Overview'],
  ['transcripts', 'Transcripts'],
  ['diff', 'Diff'],
  ['proof', 'Proof'],
  ['findings', 'Findings'],
];

function RunView({ run, tab }: { run: Report; tab: string }): ReactNode {
  const { id, ended_at } = run;
  const { events, error } = useEvents(id);
  const spans = useMemo(() => timelineOf(events, ended_at), [events, ended_at]);
  const results = useApi<RunResults>(
    path`/api/runs/${id}/results`,
    spans.filter((span) => span.ended_at).length,
  );
  const waiting = useApi<InboxEntry[]>('/api/inbox').data?.filter((entry) => entry.run === id) ?? [];
  const about = (
    <>
      <span role="status">
        <Badge state={run.phase} />
      </span>
      <span>
        {run.repo} · {id} · <Elapsed run={run} /> · <Spent run={run} />
      </span>
    </>
  );
  const actions = (
    <>
      <Outside href={run.pr_url}>Pull request</Outside>
      <Outside href={run.temporal_url}>Temporal</Outside>
      {!ended_at && <Abandon run={id} />}
    </>
  );
  const views: Record<string, ReactNode> = {
    transcripts: <Transcripts run={id} spans={spans} news={events.length} />,
    diff: <RunDiffView run={id} />,
    proof: <Loaded query={results}>{({ proofs }) => <Proofs proofs={proofs} />}</Loaded>,
    findings: <Loaded query={results}>{({ reviews }) => <Findings reviews={reviews} />}</Loaded>,
  };
  return (
    <Page title={run.title} about={about} actions={actions}>
      <Notice tone="bad" text={run.error} />
      <Notice tone="warn" text={run.waiting ?? error?.message} />
      <Notice tone="plain" text={run.outcome} />
      {waiting.map((entry) => (
        <InboxItem key={entry.id} entry={entry} inRun />
      ))}
      {!ended_at && !run.delivering && waiting.length === 0 && <Steer run={run} />}
      <Tabs base={path`/runs/${id}`} tabs={TABS} current={tab} />
      <Boundary key={tab}>
        {Object.hasOwn(views, tab) ? (
          views[tab]
        ) : (
          <Overview run={run} goal={results.data?.goal} spans={spans} events={events} />
        )}
      </Boundary>
    </Page>
  );
}

export function RunPage({ id, tab = '' }: { id: string; tab?: string }): ReactNode {
  return (
    <Loaded query={useApi<Report>(path`/api/runs/${id}`)}>{(run) => <RunView run={run} tab={tab} />}</Loaded>
  );
}
