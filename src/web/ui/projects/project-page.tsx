import type { ReactNode } from 'react';
import { duration, plural } from '../../../domain/text.ts';
import type { Dashboard } from '../../api/project-schemas.ts';
import { path, useApi } from '../api.ts';
import { Badge } from '../parts/badge.tsx';
import { Terminal } from '../parts/on-demand.ts';
import { Card, Page, Tabs, Tiles } from '../parts/page.tsx';
import { Boundary, Empty, Loaded, Notice } from '../parts/states.tsx';
import { NewRun } from '../runs/new-run.tsx';
import { Rename, SessionButtons } from './controls.tsx';
import { Plans } from './plans.tsx';

const TABS: [string, string][] = [
  ['', 'Overview'],
  ['terminal', 'Terminal'],
];

function Overview({ project }: { project: Dashboard }): ReactNode {
  const { progressPct, projectVersion, vision, message } = project.progress;
  const progress = (
    <>
      {progressPct}% <progress max={100} value={progressPct} aria-label="Progress" />
    </>
  );
  return (
    <>
      <Notice tone="warn" text={project.problems.join('\n')} />
      <Tiles
        values={{
          Progress: progressPct === undefined ? '–' : progress,
          Version: projectVersion ?? '–',
          [`Time in ${plural(project.sessions, 'session')}`]: duration(project.seconds * 1000),
        }}
      />
      {(vision ?? message) && (
        <Card title="Vision">
          <p className="text">{vision}</p>
          {message && <p className="text muted">The agent’s last word: {message}</p>}
        </Card>
      )}
      <Plans project={project} />
    </>
  );
}

function ProjectView({ project, tab }: { project: Dashboard; tab: string }): ReactNode {
  const { name, state } = project;
  const about = (
    <>
      <Badge state={state} />
      {project.folder ?? project.url}
    </>
  );
  const actions = (
    <>
      <NewRun repo={name} className="" />
      <Rename name={name} />
      <SessionButtons project={project} attached={tab === 'terminal'} />
    </>
  );
  return (
    <Page title={name} about={about} actions={actions}>
      <Tabs base={path`/projects/${name}`} tabs={TABS} current={tab} />
      {tab !== 'terminal' ? (
        <Overview project={project} />
      ) : state === 'running' ? (
        <Boundary>
          <Terminal project={name} />
        </Boundary>
      ) : (
        <Empty title="There is no session" hint="Choose Start, and its terminal opens here." />
      )}
    </Page>
  );
}

export function ProjectPage({ name, tab = '' }: { name: string; tab?: string }): ReactNode {
  const query = useApi<Dashboard>(path`/api/projects/${name}/dashboard`);
  return <Loaded query={query}>{(project) => <ProjectView project={project} tab={tab} />}</Loaded>;
}
