import { type ReactNode, useMemo } from 'react';
import { Link } from 'wouter';
import type { StoredEvent } from '../../../domain/events.ts';
import { duration, usd } from '../../../domain/text.ts';
import type { Span } from '../../../domain/run-details.ts';
import type { Report } from '../../api/schemas.ts';
import { path } from '../api.ts';
import { useNow } from '../live.ts';
import { toneOf } from '../parts/badge.tsx';
import { CostChart, Graph } from '../parts/on-demand.ts';
import { Card, Facts } from '../parts/page.tsx';
import { Boundary, Empty, Message } from '../parts/states.tsx';
import { graphOf } from './run-graph.ts';

const NOTES_SHOWN = 20;

function linkToStep(run: string, step: string): string {
  return path`/runs/${run}/transcripts?step=${step}`;
}

function Timeline({ run, spans }: { run: Report; spans: Span[] }): ReactNode {
  const now = useNow(!run.ended_at);
  const endOf = ({ ended_at }: Span): number => (ended_at ? Date.parse(ended_at) : now);
  const start = Date.parse(spans[0]!.started_at);
  const percent = (ms: number): string =>
    `${(100 * ms) / Math.max(1, ...spans.map((span) => endOf(span) - start))}%`;
  return (
    <ol className="timeline">
      {spans.map((span) => {
        const from = Date.parse(span.started_at);
        return (
          <li key={span.step}>
            <Link href={linkToStep(run.id, span.step)}>{span.label}</Link>
            <span
              className="track"
              role="img"
              aria-label={`${span.state}, from ${duration(from - start)} on`}
            >
              <span
                className={toneOf(span.state)}
                style={{ left: percent(from - start), width: percent(endOf(span) - from) }}
              />
            </span>
            <span className="muted">{duration(endOf(span) - from)}</span>
            <small title={span.text}>{span.text}</small>
          </li>
        );
      })}
    </ol>
  );
}

interface Props {
  run: Report;
  goal?: string | null;
  spans: Span[];
  events: StoredEvent[];
}

export function Overview({ run, goal, spans, events }: Props): ReactNode {
  const graph = useMemo(() => graphOf(run, spans, (step) => linkToStep(run.id, step)), [run, spans]);
  const roles = useMemo(
    () =>
      Object.entries(run.cost_by_role)
        .map(([name, cost_usd]) => ({ name, cost_usd }))
        .sort((one, other) => other.cost_usd - one.cost_usd),
    [run.cost_by_role],
  );
  const notes = events.filter((event) => event.type === 'note').slice(-NOTES_SHOWN);
  const rounds = run.follow_up?.rounds.map((id) => (
    <Link key={id} href={path`/runs/${id}`}>
      {id}
    </Link>
  ));
  return (
    <>
      <Card title="Task graph">
        <Boundary>
          {graph.nodes.length > 0 ? (
            <Graph label="Task graph" {...graph} />
          ) : (
            <Empty title={run.ended_at ? 'No step was recorded' : 'No step has started yet'} />
          )}
        </Boundary>
      </Card>
      {spans.length > 0 && (
        <Card title="Timeline">
          <Timeline run={run} spans={spans} />
        </Card>
      )}
      <div className="columns">
        <Card title="Details">
          <Facts
            values={{
              Goal: goal && (
                <p className="text long" tabIndex={0}>
                  {goal}
                </p>
              ),
              Branch: <code>{run.branch}</code>,
              Base: run.base_branch && <code>{run.base_branch}</code>,
              Commit: run.current_sha && <code>{run.current_sha.slice(0, 12)}</code>,
              'Follow-up': run.follow_up && (
                <span className="row">
                  {run.follow_up.state}
                  {rounds}
                </span>
              ),
              Notes:
                notes.length > 0 &&
                notes.map(({ id, text }) => (
                  <p key={id}>
                    <Message text={text} />
                  </p>
                )),
            }}
          />
        </Card>
        <Card title="Cost" actions={<span className="muted">of a budget of {usd(run.budget_usd)}</span>}>
          <Boundary>
            {roles.length > 0 ? (
              <CostChart label="Cost by role" bars={roles} sideways />
            ) : (
              <Empty title="Nothing is spent yet" />
            )}
          </Boundary>
        </Card>
      </div>
    </>
  );
}
