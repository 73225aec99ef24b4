import type { ReactNode } from 'react';
import { usd } from '../../../domain/text.ts';
import type { Cost, InboxEntry, Run } from '../../api/schemas.ts';
import { useApi } from '../api.ts';
import { Card, Page, Tiles } from '../parts/page.tsx';
import { Each } from '../parts/states.tsx';
import { NewRun } from '../runs/new-run.tsx';
import { RunTable } from '../runs/run-table.tsx';
import { InboxItem } from './inbox-item.tsx';

const ENDED_SHOWN = 8;

export function InboxPage({ runs }: { runs: Run[] }): ReactNode {
  const inbox = useApi<InboxEntry[]>('/api/inbox');
  const cost = useApi<Cost>('/api/cost?days=1').data;
  const running = runs.filter(({ ended_at, inbox }) => !ended_at && inbox.length === 0);
  const ended = runs
    .filter(({ ended_at }) => ended_at)
    .sort((one, other) => other.ended_at!.localeCompare(one.ended_at!));
  return (
    <Page title="Inbox" actions={<NewRun />}>
      <Tiles
        values={{
          'Needs you': inbox.data?.length ?? '…',
          Running: running.length,
          'Spent today': cost ? usd(cost.today_usd) : '…',
        }}
      />
      <Each
        query={inbox}
        empty="Nothing waits for you"
        hint="Pauses, questions, and plans, diffs and cascades that need approval show up here."
      >
        {(entry) => <InboxItem key={entry.id} entry={entry} />}
      </Each>
      {running.length > 0 && (
        <Card title="Running now">
          <RunTable runs={running} />
        </Card>
      )}
      {ended.length > 0 && (
        <Card title="Lately ended">
          <RunTable runs={ended.slice(0, ENDED_SHOWN)} />
        </Card>
      )}
    </Page>
  );
}
