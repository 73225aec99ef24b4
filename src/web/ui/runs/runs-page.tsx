import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import type { Project } from '../../api/project-schemas.ts';
import type { RunPage } from '../../api/schemas.ts';
import { ask, path, useApi } from '../api.ts';
import { Page } from '../parts/page.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { NewRun } from './new-run.tsx';
import { RunTable } from './run-table.tsx';

const STATES: Record<string, string> = {
  '': 'Any state',
  open: 'Open',
  awaiting_hitl: 'Needs you',
  done: 'Done',
  failed: 'Failed',
  abandoned: 'Abandoned',
  no_change: 'No change',
};

export function RunsPage(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const { state = '', repo = '' } = Object.fromEntries(search);
  const projects = useApi<Project[]>('/api/projects').data ?? [];
  const url =
    path`/api/runs?repo=${repo}` + (state === 'open' ? '&open=true' : state && path`&phase=${state}`);
  const query = useInfiniteQuery({
    queryKey: [url],
    queryFn: ({ pageParam }) => ask<RunPage>(url + path`&cursor=${pageParam}`),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
  });
  const filter = (name: string, value: string, options: [string, string][]): ReactNode => (
    <select
      aria-label={`Filter by ${name}`}
      value={value}
      onChange={({ target }) => setSearch({ state, repo, [name]: target.value })}
    >
      {options.map(([key, label]) => (
        <option key={key} value={key}>
          {label}
        </option>
      ))}
    </select>
  );
  const actions = (
    <>
      {filter('state', state, Object.entries(STATES))}
      {filter('repo', repo, [
        ['', 'Any repo'],
        ...projects.map(({ name }): [string, string] => [name, name]),
      ])}
      <NewRun />
    </>
  );
  return (
    <Page title="Runs" actions={actions}>
      <Loaded query={query}>
        {({ pages }) => {
          // A run that ends between two pages is on both.
          const runs = [...new Map(pages.flatMap(({ runs }) => runs).map((run) => [run.id, run])).values()];
          if (runs.length === 0 && (state || repo)) return <Empty title="No run fits these filters" />;
          if (runs.length === 0)
            return (
              <Empty title="There are no runs yet" hint="Choose New run, and give it a goal or a ticket." />
            );
          return (
            <div className="card stack">
              <RunTable runs={runs} />
              {query.hasNextPage && (
                <button aria-busy={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
                  Show older runs
                </button>
              )}
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}
