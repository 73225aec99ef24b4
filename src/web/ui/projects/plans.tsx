import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Dashboard, Memory, Work } from '../../api/project-schemas.ts';
import { ask, path } from '../api.ts';
import { Badge } from '../parts/badge.tsx';
import { Card } from '../parts/page.tsx';
import { Empty, Loaded, Message, Notice } from '../parts/states.tsx';

function WorkList({ items }: { items: Work[] }): ReactNode {
  return (
    <ul className="items">
      {items.map(({ id, title, status }, index) => (
        <li key={index}>
          <span className="muted">{id}</span>
          <div>{title}</div>
          {status && <Badge state={status} />}
        </li>
      ))}
    </ul>
  );
}

function Part({
  title,
  open = true,
  children,
}: {
  title: string;
  open?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <details open={open}>
      <summary>{title}</summary>
      {children}
    </details>
  );
}

function asWork({
  number,
  description,
  status = '',
}: {
  number: number;
  description: string;
  status?: string;
}): Work {
  return { id: `${number}`, title: description, status };
}

function Roadmap({
  project: { sprints, backlog, roadmap },
  items,
}: {
  project: Dashboard;
  items: Work[];
}): ReactNode {
  if (!roadmap && sprints.length + backlog.length + items.length === 0)
    return (
      <Empty
        title="There is no roadmap"
        hint="It is read from ROADMAP.md, SPRINTS.md, BACKLOG.md and `daedalus roadmap`."
      />
    );
  return (
    <>
      {sprints.map(({ number, title, version, goal, items, isCurrent }, index) => (
        <Part
          key={index}
          open={isCurrent}
          title={`Sprint ${number}: ${title}${version && ` (v${version})`}${isCurrent ? ', current' : ''}`}
        >
          {goal && <p className="muted">{goal}</p>}
          <WorkList items={items.map(asWork)} />
        </Part>
      ))}
      {items.length > 0 && (
        <Part title="Roadmap items">
          <WorkList items={items} />
        </Part>
      )}
      {backlog.length > 0 && (
        <Part title="Backlog" open={false}>
          <WorkList items={backlog.map(asWork)} />
        </Part>
      )}
      {roadmap && (
        <Part title="ROADMAP.md" open={sprints.length === 0}>
          <pre tabIndex={0}>{roadmap}</pre>
        </Part>
      )}
    </>
  );
}

function Gameplans({ workstreams }: Pick<Memory, 'workstreams'>): ReactNode {
  const planned = workstreams.filter(({ plan }) => plan.activePhase ?? plan.phases.length > 0);
  if (planned.length === 0)
    return <Empty title="There is no gameplan" hint="`daedalus init` and `daedalus gameplan` start one." />;
  return planned.map(({ id, plan: { phases, activePhase } }) => (
    <div key={id} className="stack">
      {workstreams.length > 1 && <h3>{id}</h3>}
      {activePhase && (
        <Part title={`Now: ${activePhase.title}`}>
          {activePhase.goal && <p className="muted">{activePhase.goal}</p>}
          <WorkList items={activePhase.tasks} />
        </Part>
      )}
      <Part title="Phases" open={!activePhase}>
        <WorkList items={phases} />
      </Part>
    </div>
  ));
}

export function Plans({ project }: { project: Dashboard }): ReactNode {
  // The doctor runs git, so it is not asked again at each tick of a running session's clock.
  const query = useQuery({
    queryKey: ['memory', project.name, project.state, project.progress],
    queryFn: () => ask<Memory>(path`/api/projects/${project.name}/memory`),
  });
  const again = (
    <button aria-busy={query.isFetching} onClick={() => void query.refetch()}>
      Check again
    </button>
  );
  return (
    <>
      <div className="columns">
        <Card title="Roadmap">
          <Roadmap project={project} items={query.data?.roadmap ?? []} />
        </Card>
        <Card title="Gameplan">{query.data && <Gameplans workstreams={query.data.workstreams} />}</Card>
      </div>
      <Card title="Doctor" actions={again}>
        <Loaded query={query}>
          {({ findings, problems }) => (
            <>
              <Notice tone="warn" text={problems.join('\n')} />
              {findings.length === 0 && (
                <p className="muted">
                  {project.folder
                    ? 'The doctor finds nothing.'
                    : 'The project has no folder here to examine.'}
                </p>
              )}
              <ul className="items">
                {findings.map(({ name, message, fix }, index) => (
                  <li key={index}>
                    <div>
                      <Badge state={name} tone="warn" /> <Message text={message} />
                      <p className="muted">
                        <Message text={fix} />
                      </p>
                    </div>
                  </li>
                ))}
              </ul>
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
