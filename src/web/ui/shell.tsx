import { CalendarClock, Coins, FolderGit2, Inbox, LogOut, Moon, Network, Sun, Workflow } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import type { InboxEntry } from '../api/schemas.ts';
import type { Programme } from '../api/standing-schemas.ts';
import { useAction, useApi } from './api.ts';
import { CostPage } from './cost-page.tsx';
import { InboxPage } from './inbox/inbox-page.tsx';
import { useChanges } from './live.ts';
import { toneOf } from './parts/badge.tsx';
import { Brand, Page } from './parts/page.tsx';
import { Boundary, Empty, Notice } from './parts/states.tsx';
import { Toasts } from './parts/toasts.tsx';
import { ProgrammesPage } from './programmes/programmes-page.tsx';
import { ProjectPage } from './projects/project-page.tsx';
import { ProjectsPage } from './projects/projects-page.tsx';
import { RunPage } from './runs/run-page.tsx';
import { RunsPage } from './runs/runs-page.tsx';
import { SchedulesPage } from './schedules-page.tsx';
import { useDark } from './theme.ts';

const SECTIONS = [
  ['', 'Inbox', Inbox],
  ['runs', 'Runs', Workflow],
  ['projects', 'Projects', FolderGit2],
  ['programmes', 'Programmes', Network],
  ['schedules', 'Schedules', CalendarClock],
  ['cost', 'Cost', Coins],
] as const;

function ForemanSign(): ReactNode {
  const programmes = useApi<Programme[]>('/api/programmes').data;
  if (!programmes?.some(({ foreman }) => toneOf(foreman.state) === 'busy')) return null;
  return (
    <Link className="badge busy" href="/programmes" aria-label="Foreman at work">
      Foreman
    </Link>
  );
}

export function Shell({ auth }: { auth: boolean }): ReactNode {
  const { runs, problems } = useChanges();
  const waiting = useApi<InboxEntry[]>('/api/inbox').data?.length ?? 0;
  const [, section = '', subject = ''] = useLocation()[0].split('/');
  const [dark, toggleTheme] = useDark();
  const logOut = useAction('/logout', () => location.assign('/'));
  const main = useRef<HTMLElement>(null);
  const place = `${section}/${subject}`;
  const lastPlace = useRef(place);
  useEffect(() => {
    // As after a link to another document, the keyboard goes on from the top of the new page.
    if (lastPlace.current !== place) {
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    lastPlace.current = place;
  }, [place]);
  const title = SECTIONS.find(([name]) => name === section)?.[1];
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ''}${[subject, title, 'Daedalus'].filter(Boolean).join(' · ')}`;
  }, [waiting, title, subject]);

  return (
    <div className="shell">
      <header className="side">
        <a className="skip" href="#main">
          Skip to the content
        </a>
        <Brand />
        <nav aria-label="Sections">
          {SECTIONS.map(([name, label, Icon]) => (
            <Link key={name} href={`/${name}`} aria-current={name === section ? 'page' : undefined}>
              <Icon size={18} aria-hidden />
              {label}
              {name === '' && waiting > 0 && <span className="count">{waiting}</span>}
            </Link>
          ))}
        </nav>
        <div className="row tools">
          <ForemanSign />
          <button
            className="icon"
            onClick={toggleTheme}
            aria-label={`Use the ${dark ? 'light' : 'dark'} theme`}
          >
            {dark ? <Sun size={18} aria-hidden /> : <Moon size={18} aria-hidden />}
          </button>
          {auth && (
            <button className="icon" onClick={() => logOut.mutate()} aria-label="Log out">
              <LogOut size={18} aria-hidden />
            </button>
          )}
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        {problems.map((problem) => (
          <Notice key={problem} tone="warn" text={problem} />
        ))}
        <Boundary key={place}>
          <Switch>
            <Route path="/">
              <InboxPage runs={runs} />
            </Route>
            <Route path="/runs" component={RunsPage} />
            <Route path="/runs/:id/:tab?">{({ id, tab }) => <RunPage id={id} tab={tab} />}</Route>
            <Route path="/projects" component={ProjectsPage} />
            <Route path="/projects/:name/:tab?">
              {({ name, tab }) => <ProjectPage name={name} tab={tab} />}
            </Route>
            <Route path="/programmes" component={ProgrammesPage} />
            <Route path="/schedules" component={SchedulesPage} />
            <Route path="/cost" component={CostPage} />
            <Page title="Not found">
              <Empty title="There is no such page">
                <Link href="/">Go to the inbox</Link>
              </Empty>
            </Page>
          </Switch>
        </Boundary>
        <Toasts />
      </main>
    </div>
  );
}
