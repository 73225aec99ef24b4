import { type ReactNode, useMemo, useState } from 'react';
import { Link } from 'wouter';
import { RUN_ID } from '../../domain/protocol.ts';
import { usd } from '../../domain/text.ts';
import type { Cost } from '../api/schemas.ts';
import { path, useApi } from './api.ts';
import { CostChart } from './parts/on-demand.ts';
import { Card, Page, Table, Tiles } from './parts/page.tsx';
import { Boundary, Empty, Loaded, Notice } from './parts/states.tsx';

const DAY_MS = 86_400_000;
const dayName = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });

function Charts({ cost, days }: { cost: Cost; days: number }): ReactNode {
  const { since, by_day } = cost;
  // A day on which nothing was spent has its place too.
  const everyDay = useMemo(
    () =>
      Array.from({ length: days }, (_, index) => {
        const day = new Date(Date.parse(since!) + index * DAY_MS);
        const spent = by_day.find(({ name }) => day.toISOString().startsWith(name));
        return { name: dayName.format(day), cost_usd: spent?.cost_usd ?? 0 };
      }),
    [since, by_day, days],
  );
  return (
    <Boundary>
      <Card title="By day">
        <CostChart label="Cost by day" bars={everyDay} />
      </Card>
      <div className="columns">
        <Card title="By repo">
          <CostChart label="Cost by repo" bars={cost.by_repo} sideways />
        </Card>
        <Card title="By role">
          <CostChart label="Cost by role" bars={cost.by_role} sideways />
        </Card>
      </div>
      <Card title="The dearest runs">
        <Table
          rows={cost.by_run.slice(0, 10)}
          keyOf={({ name }) => name}
          columns={{
            Run: ({ name }) => (RUN_ID.test(name) ? <Link href={path`/runs/${name}`}>{name}</Link> : name),
            Requests: ({ requests }) => requests,
            Cost: ({ cost_usd }) => usd(cost_usd),
          }}
        />
      </Card>
    </Boundary>
  );
}

export function CostPage(): ReactNode {
  const [days, setDays] = useState(30);
  const query = useApi<Cost>(`/api/cost?days=${days}`);
  const period = (
    <select aria-label="Period" value={days} onChange={({ target }) => setDays(Number(target.value))}>
      {[7, 30, 90, 365].map((each) => (
        <option key={each} value={each}>
          Last {each} days
        </option>
      ))}
    </select>
  );
  return (
    <Page title="Cost" actions={period}>
      <Loaded query={query}>
        {(cost) => (
          <>
            <Notice tone="warn" text={cost.missing.join('\n')} />
            <Tiles
              values={{
                Today: usd(cost.today_usd),
                [`Last ${days} days`]: usd(cost.cost_usd),
                Runs: cost.by_run.length,
              }}
            />
            {cost.by_day.length > 0 ? (
              <Charts cost={cost} days={days} />
            ) : (
              <Empty
                title="Nothing was spent in this time"
                hint="Each model request is counted here as it is made."
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
