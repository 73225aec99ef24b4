import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import type { Programme } from '../../api/standing-schemas.ts';
import { path, stale, useAction, useApi } from '../api.ts';
import { Badge, toneOf } from '../parts/badge.tsx';
import { Confirm } from '../parts/forms.tsx';
import { Graph } from '../parts/on-demand.ts';
import { Card, Page, Table } from '../parts/page.tsx';
import { Boundary, Each, Empty, Message, Notice } from '../parts/states.tsx';
import { When } from '../parts/time.tsx';
import { EditProgramme } from './edit-programme.tsx';

const LOG_SHOWN = 50;

const LOG_COLUMNS: Record<string, (entry: Programme['foreman']['cascadeLog'][number]) => ReactNode> = {
  Change: ({ upstream, downstream, message }) => (
    <>
      {upstream} → {downstream}
      <small className="text">{message}</small>
    </>
  ),
  Action: ({ action }) => <Badge state={action} />,
  Run: ({ run }) => run && <Link href={path`/runs/${run}`}>{run}</Link>,
  When: ({ at }) => <When time={at} />,
};

function ProgrammeCard({ programme }: { programme: Programme }): ReactNode {
  const { name, description, deps, foreman } = programme;
  const atWork = toneOf(foreman.state) === 'busy';
  const order = useAction<unknown, object>(`/api/foreman/${atWork ? 'stop' : 'start'}`, () =>
    stale('/api/programmes'),
  );
  const graph = useMemo(
    () => ({
      nodes: foreman.plan.activeProjects.map(
        ({ name, agentState, progressPct, currentSprint, behind, run }) => ({
          ...{ id: name, title: name, state: agentState },
          text: [`${progressPct}%`, behind.length > 0 ? `behind ${behind.join(', ')}` : currentSprint?.title]
            .filter(Boolean)
            .join(' · '),
          href: run ? path`/runs/${run}` : path`/projects/${name}`,
        }),
      ),
      edges: deps.map(({ upstream, downstream, strategy }) => ({
        from: upstream,
        to: downstream,
        label: strategy,
      })),
    }),
    [foreman, deps],
  );
  const actions = (
    <>
      <button
        className={atWork ? '' : 'primary'}
        aria-busy={order.isPending}
        onClick={() => order.isPending || order.mutate({ programme: name })}
      >
        {atWork ? 'Stop' : 'Start'} the Foreman
      </button>
      <EditProgramme programme={programme} />
      <Confirm
        label="Remove"
        question={`Remove the programme ${name}?`}
        consequence="Its Foreman ends. Its projects, and the runs that are open, stay."
        url={path`/api/programmes/${name}`}
        method="DELETE"
      />
    </>
  );
  const log = foreman.cascadeLog.slice(-LOG_SHOWN).toReversed();
  return (
    <Card title={name} actions={actions}>
      {description && <p className="text">{description}</p>}
      <p className="row">
        Foreman <Badge state={foreman.state} />
        <span className="muted">
          {foreman.plan.summary}. {foreman.state !== 'idle' && <Message text={foreman.message} />}
        </span>
      </p>
      <Notice tone="bad" text={order.error?.message} />
      <Boundary>
        {graph.nodes.length > 0 ? (
          <Graph label={`The projects of ${name}`} {...graph} />
        ) : (
          <Empty title="It has no projects" hint="Choose Edit to add some." />
        )}
      </Boundary>
      <h3>Cascade log</h3>
      {log.length > 0 ? (
        <Table rows={log} keyOf={(entry) => JSON.stringify(entry)} columns={LOG_COLUMNS} />
      ) : (
        <p className="muted">No change has cascaded yet.</p>
      )}
    </Card>
  );
}

export function ProgrammesPage(): ReactNode {
  return (
    <Page title="Programmes" actions={<EditProgramme />}>
      <Each
        query={useApi<Programme[]>('/api/programmes')}
        empty="There are no programmes yet"
        hint="A programme groups projects that depend on each other. Its Foreman carries a change in one on to the others."
      >
        {(programme) => <ProgrammeCard key={programme.name} programme={programme} />}
      </Each>
    </Page>
  );
}
