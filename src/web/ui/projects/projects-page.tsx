import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { duration } from '../../../domain/text.ts';
import type { Project } from '../../api/project-schemas.ts';
import { path, useApi } from '../api.ts';
import { Badge } from '../parts/badge.tsx';
import { Page, Table } from '../parts/page.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { When } from '../parts/time.tsx';
import { SessionButtons } from './controls.tsx';

const COLUMNS: Record<string, (project: Project) => ReactNode> = {
  Project: ({ name, folder, url }) => (
    <>
      <Link href={path`/projects/${name}`}>{name}</Link>
      <small>{folder ?? url}</small>
    </>
  ),
  State: ({ state }) => <Badge state={state} />,
  Target: ({ target }) => target,
  'Time spent': ({ seconds }) => duration(seconds * 1000),
  'Last used': ({ last_used }) => <When time={last_used} />,
  Session: (project) => (
    <div className="row">
      <SessionButtons project={project} />
    </div>
  ),
};

export function ProjectsPage(): ReactNode {
  return (
    <Page title="Projects">
      <Loaded query={useApi<Project[]>('/api/projects')}>
        {(projects) =>
          projects.length > 0 ? (
            <div className="card">
              <Table rows={projects} keyOf={({ name }) => name} columns={COLUMNS} />
            </div>
          ) : (
            <Empty
              title="There are no projects yet"
              hint="Register one with `daedalus repos add NAME FOLDER`."
            />
          )
        }
      </Loaded>
    </Page>
  );
}
