import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { duration, usd } from '../../../domain/text.ts';
import type { Run } from '../../api/schemas.ts';
import { path } from '../api.ts';
import { useCost, useNow } from '../live.ts';
import { Badge } from '../parts/badge.tsx';
import { Table } from '../parts/page.tsx';
import { When } from '../parts/time.tsx';

export function Elapsed({ run: { started_at, ended_at } }: { run: Run }): ReactNode {
  const now = useNow(!ended_at);
  return duration((ended_at ? Date.parse(ended_at) : now) - Date.parse(started_at));
}

export function Spent({ run }: { run: Run }): ReactNode {
  return usd(useCost(run));
}

export function RunTable({ runs }: { runs: Run[] }): ReactNode {
  return (
    <Table
      rows={runs}
      keyOf={({ id }) => id}
      columns={{
        Run: ({ id, title, repo, current_task }) => (
          <>
            <Link href={path`/runs/${id}`}>{title}</Link>
            <small>{[repo, id, current_task].filter(Boolean).join(' · ')}</small>
          </>
        ),
        State: ({ phase }) => <Badge state={phase} />,
        Tasks: ({ tasks }) =>
          tasks.length > 0 && `${tasks.filter(({ state }) => state === 'done').length} of ${tasks.length}`,
        Started: ({ started_at }) => <When time={started_at} />,
        Time: (run) => <Elapsed run={run} />,
        Cost: (run) => <Spent run={run} />,
      }}
    />
  );
}
