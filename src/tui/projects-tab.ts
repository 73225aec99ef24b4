import { color } from '../cli/terminal.ts';
import type { SessionOutcome } from '../client/open-session.ts';
import type { ProjectSummary } from '../client/projects.ts';
import { checkNewName } from '../config/edit-repos.ts';
import { FinalError, InputError } from '../domain/errors.ts';
import { prompt } from './dialogs.ts';
import { FolderBrowser } from './folder-browser.ts';
import { type Column, since, wrap } from './layout.ts';
import { List } from './scroll.ts';
import type { Binding, Host, Size, View } from './view.ts';

const COLUMNS: Column<ProjectSummary>[] = [
  { title: 'NAME', width: 18, grows: true, text: ({ name }) => name },
  {
    title: 'STATUS',
    width: 7,
    text: ({ state }) => state,
    paint: ({ state }) => (state === 'running' ? color.green : color.dim),
  },
  { title: 'TARGET', width: 12, spare: 2, text: ({ target }) => target },
  { title: 'SESSIONS', width: 8, spare: 3, text: ({ sessions }) => String(sessions) },
  {
    title: 'LAST USED',
    width: 9,
    spare: 1,
    text: ({ last_used }) => (last_used ? `${since(last_used)} ago` : 'never'),
  },
  { title: 'WHERE', width: 14, grows: true, spare: 4, text: ({ folder, url }) => folder ?? url ?? '' },
];

/** With no outcome, the user has only detached. */
function afterSession(name: string, outcome?: Partial<SessionOutcome>): string {
  if (!outcome) return `${name} goes on running.`;
  const { error, notes = [], resume_id } = outcome;
  if (error) throw new FinalError([error, ...notes].join('\n'));
  const resume = resume_id ? ` To go on: daedalus open ${name} --resume ${resume_id}` : '';
  return [`The session of ${name} has ended.${resume}`, ...notes].join('\n');
}

/** The operations load when they are first used, so that the dashboard opens quickly. */
export class ProjectsTab implements View {
  private readonly list: List<ProjectSummary>;

  constructor(private readonly host: Host) {
    this.list = new List(
      () => host.live.projects ?? [],
      ({ name }) => name,
      COLUMNS,
    );
  }

  bindings(): Binding[] {
    const project = this.list.chosen();
    const create: Binding = { names: ['n'], hint: ['n', 'new'], run: () => this.create() };
    if (!project) return [create];
    const { name } = project;
    const act = (doing: string, operation: () => Promise<string>) => () =>
      void this.host.act(`${doing} ${name}`, operation);
    return [
      { names: ['s'], hint: ['s', 'start'], run: act('Starting', () => this.start(name)) },
      { names: ['a'], hint: ['a', 'attach'], run: act('Attaching to', () => this.attach(project)) },
      { names: ['delete'], hint: ['Del', 'stop'], run: act('Stopping', () => this.stop(name)) },
      create,
      { names: ['f2'], hint: ['F2', 'rename'], run: () => this.rename(name) },
      ...this.list.bindings(),
    ];
  }

  rows(size: Size): string[] {
    if (this.list.chosen()) return this.list.rows(size);
    return wrap('There are no projects yet. Press n to register a folder.', size.width);
  }

  private start(name: string): Promise<string> {
    const { session } = this.host;
    return this.host.lend(async () => {
      session.report(`Opening ${name}.`);
      const opened = await (await import('../client/open.ts')).openProject(session, { name });
      return afterSession(name, opened.state === 'stopped' ? opened : undefined);
    });
  }

  private async attach({ name, state }: ProjectSummary): Promise<string> {
    if (state === 'stopped') throw new InputError(`${name} is not running. Press s to start it.`);
    return this.host.lend(async () => {
      const { attachProject } = await import('../client/open-session.ts');
      return afterSession(name, await attachProject(this.host.session, name));
    });
  }

  private async stop(name: string): Promise<string> {
    const result = await (await import('../client/open-session.ts')).stopProject(this.host.session, name);
    return result.stopped
      ? afterSession(name, result)
      : [`${name} is not running.`, ...result.notes].join('\n');
  }

  private rename(name: string): void {
    const { host } = this;
    prompt(host, { question: `Rename ${name} to:`, doing: 'Renaming', draft: name }, async (to) => {
      if (to === name) return;
      await (await import('../client/repos.ts')).renameRepo(host.session, name, to);
      this.show(to);
      return `${name} is now ${to}.`;
    });
  }

  private create(): void {
    const { host } = this;
    prompt(host, { question: 'Name the new project:', doing: 'Checking' }, (name) => {
      checkNewName(name, host.live.projects?.map((project) => project.name) ?? []);
      const register = async (dir: string): Promise<string> => {
        await (await import('../client/open-project.ts')).ensureProject(host.session, { name, dir });
        this.show(name);
        return `Registered ${name}, in ${dir}. Press s to start it.`;
      };
      host.open(new FolderBrowser(host, `Choose the folder of ${name}`, process.cwd(), register));
    });
  }

  private show(name: string): void {
    this.host.live.readProjects();
    this.list.choose(name);
  }
}
