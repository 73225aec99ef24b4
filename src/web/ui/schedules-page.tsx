import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { plural, usd } from '../../domain/text.ts';
import type { Schedule } from '../api/standing-schemas.ts';
import { path, stale, useAction, useApi } from './api.ts';
import { Badge } from './parts/badge.tsx';
import { Card, Facts, Page, Table } from './parts/page.tsx';
import { Each, Notice } from './parts/states.tsx';
import { When } from './parts/time.tsx';
import { toast } from './parts/toasts.tsx';

const NEXT_SHOWN = 3;

function Ticks({ schedule: { ticks, sessions } }: { schedule: Schedule }): ReactNode {
  const rows = ticks.map((tick) => ({ ...tick, run: sessions.find(({ id }) => id === tick.id) }));
  return (
    <Table
      rows={rows}
      keyOf={({ id }) => id}
      columns={{
        Session: ({ run, outcome, count, reason }) => (
          <>
            {run ? (
              <Link href={path`/runs/${run.id}`}>{run.id}</Link>
            ) : outcome === 'session' ? (
              'A session'
            ) : (
              `${plural(count, 'tick')} with no session`
            )}
            <small>{run?.error ?? run?.outcome ?? reason}</small>
          </>
        ),
        State: ({ run, outcome }) => <Badge state={run?.phase ?? outcome} />,
        When: ({ at }) => <When time={at} />,
        Cost: ({ run }) => run && usd(run.cost_usd),
      }}
    />
  );
}

function ScheduleCard({ schedule }: { schedule: Schedule }): ReactNode {
  const { repo, name, paused, next, cron, every, missed_ticks, open_questions } = schedule;
  const toggle = useAction<unknown, object>(`/api/schedules/${paused ? 'resume' : 'pause'}`, () =>
    stale('/api/schedules'),
  );
  const trigger = useAction<{ outcome: string; reason?: string }, object>(
    '/api/schedules/trigger',
    ({ outcome, reason }) =>
      toast(outcome === 'session' ? 'A session has started.' : (reason ?? `The tick is ${outcome}.`)),
  );
  const actions = (
    <>
      <button
        aria-busy={trigger.isPending}
        onClick={() => trigger.isPending || trigger.mutate({ repo, name })}
      >
        Run now
      </button>
      <button aria-busy={toggle.isPending} onClick={() => toggle.mutate({ repo, name })}>
        {paused ? 'Resume' : 'Pause'}
      </button>
    </>
  );
  const title = (
    <span className="row">
      {repo}: {name} <Badge state={paused ? 'paused' : 'active'} />
    </span>
  );
  return (
    <Card title={title} actions={actions}>
      <Notice tone="bad" text={(toggle.error ?? trigger.error)?.message ?? schedule.problem} />
      <Facts
        values={{
          Runs: cron ? (
            <>
              <code>{cron}</code> in {schedule.time_zone}
            </>
          ) : (
            `every ${every}`
          ),
          Next:
            next.length > 0 &&
            next.slice(0, NEXT_SHOWN).map((time) => (
              <p key={time}>
                <When time={time} inFull />
              </p>
            )),
          Prompt: schedule.prompt,
          Branch: <code>{schedule.branch}</code>,
          Budget: `${usd(schedule.budget_usd)} for each session`,
          Missed: missed_ticks > 0 && plural(missed_ticks, 'tick'),
          Questions: open_questions > 0 && <Link href="/">{open_questions} in the inbox</Link>,
        }}
      />
      <h3>Past sessions</h3>
      {schedule.ticks.length > 0 ? (
        <Ticks schedule={schedule} />
      ) : (
        <p className="muted">There has been none yet.</p>
      )}
    </Card>
  );
}

export function SchedulesPage(): ReactNode {
  return (
    <Page title="Schedules">
      <Each
        query={useApi<Schedule[]>('/api/schedules')}
        empty="There are no schedules yet"
        hint="`daedalus schedule add REPO` has an agent work on a repo at set times."
      >
        {(schedule) => <ScheduleCard key={schedule.id} schedule={schedule} />}
      </Each>
    </Page>
  );
}
