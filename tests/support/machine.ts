import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Docker from 'dockerode';
import { execa, execaSync } from 'execa';
import { stringify } from 'yaml';
import { type Gitea, startGitea } from './gitea.ts';
import { type GitHubStandIn, startGitHubStandIn } from './github-stand-in.ts';
import { LIBRARY, type Script, startModel } from './script.ts';
import { TOOLS_DIR } from './tools.ts';

export const FORGE_TOKEN = 'dummy-forge-token-77d2e0';
export const SANDBOXES = (process.env.TEST_SANDBOXES ?? '').split(',');
const PASSED_ON =
  /^(PATH|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|DOCKER_HOST|DAEDALUS_BASE_IMAGE|DAEDALUS_BUILD_NETWORK)$/;

/** A cleared environment. Programs that Daedalus installs are shared between tests. */
export function cleanEnv(home: string): Record<string, string> {
  const kept = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
  return {
    ...Object.fromEntries(kept),
    HOME: home,
    DAEDALUS_TOOLS_DIR: TOOLS_DIR,
    AWS_EC2_METADATA_DISABLED: 'true',
    METADATA_SERVER_DETECTION: 'none',
    ...(process.env.TEST_NPM_REGISTRY && { npm_config_registry: process.env.TEST_NPM_REGISTRY }),
  };
}

export function git(cwd: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  return execaSync('git', [...identity, ...args], { cwd, env: cleanEnv('/nonexistent'), extendEnv: false })
    .stdout;
}

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

export async function eventually<T>(look: () => T | Promise<T>, seconds = 150): Promise<NonNullable<T>> {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(100)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`This never came true: ${look}`);
}

/** One user on one machine: a fresh HOME, the installed CLI, a GitHub stand-in, and a scripted model for each scenario. */
export class World {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'daedalus home ')));
  readonly dataDir = join(this.home, 'data');
  readonly env: Record<string, string>;
  github: GitHubStandIn;
  /** Started by the first `giteaRepo`. */
  gitea?: Gitea;
  private readonly entries = {};
  private readonly models = [];

  constructor(
    readonly sandbox = SANDBOXES[0],
    public program = join(process.env.TEST_INSTALL_DIR ?? '', 'node_modules/.bin/daedalus'),
  ) {
    const folders = { DAEDALUS_DATA_DIR: this.dataDir, DAEDALUS_CONFIG_DIR: join(this.home, 'config') };
    this.env = { ...cleanEnv(this.home), ...folders, DAEDALUS_SANDBOX: sandbox };
  }

  async open() {
    this.github = await startGitHubStandIn({ token: FORGE_TOKEN, reposDir: join(this.home, 'forge') });
    Object.assign(this.env, { GITHUB_TOKEN: FORGE_TOKEN, GITHUB_API_URL: this.github.apiUrl });
  }

  spawn(args: string[], env = {}, cwd = this.home) {
    return execa(this.program, args, {
      cwd,
      env: { ...this.env, ...env },
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
    });
  }

  /** Runs a command with `--json`. */
  async cli(args: string[], env = {}, cwd?: string) {
    const { exitCode, stdout, stderr } = await this.spawn(['--json', ...args], env, cwd);
    return { exitCode, stderr, json: stdout ? JSON.parse(stdout) : undefined };
  }

  /** A repo on the GitHub stand-in, with a clone and an entry in repos.yaml. `setup: undefined` has it detected. */
  repo(files: Record<string, string> = LIBRARY, entry = {}) {
    const { name, clone } = this.newClone(files, (name) => this.github.cloneUrl('acme', name), entry);
    const bare = join(this.home, 'forge/acme', `${name}.git`);
    git(clone, 'clone', '-q', '--bare', '.', bare);
    return {
      ...this.handleOf(name, clone, bare, bare),
      pulls: () => this.github.pulls.filter(({ repo }) => repo.endsWith(`/${name}`)),
    };
  }

  /** The same on a real Gitea. A person pushes to `pushUrl`, since `bare` is only for reading. */
  async giteaRepo(files: Record<string, string> = LIBRARY, entry = {}) {
    const gitea = (this.gitea ??= await startGitea());
    Object.assign(this.env, gitea.env);
    const { name, clone } = this.newClone(files, (name) => gitea.cloneUrl('acme', name), entry);
    await gitea.createRepo('acme', name, clone);
    return {
      ...this.handleOf(name, clone, gitea.gitDir('acme', name), gitea.pushUrl('acme', name)),
      people: gitea.people('acme', name),
      /** Gitea's own API, under this repo's path: `api('GET', '/pulls/1')`. */
      api: (method: string, path: string, body?: object) =>
        gitea.api(method, `/repos/acme/${name}${path}`, body),
    };
  }

  private newClone(files: Record<string, string>, urlOf: (name: string) => string, entry: object) {
    const name = `repo${Object.keys(this.entries).length + 1}`;
    const clone = join(this.home, name);
    writeFiles(clone, files);
    git(clone, 'init', '-q', '-b', 'main');
    git(clone, 'add', '-A');
    git(clone, 'commit', '-qm', 'Start');
    this.entries[name] = { url: urlOf(name), setup: '', follow_up: false, ...entry };
    writeFiles(this.home, { 'config/repos.yaml': stringify(this.entries) });
    return { name, clone };
  }

  private handleOf(name: string, clone: string, bare: string, pushUrl: string) {
    const read = (...args: string[]) => git(clone, '--git-dir', bare, ...args);
    return {
      ...{ name, clone, bare, pushUrl },
      branches: () => read('for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n'),
      show: (ref: string, path: string) => `${read('show', `${ref}:${path}`)}\n`,
      tip: (ref: string) => read('rev-parse', ref),
      /** Someone else's commit to main. */
      push(files: Record<string, string>, ...options: string[]) {
        writeFiles(clone, files);
        git(clone, 'add', '-A');
        git(clone, 'commit', '-qm', `Change ${Object.keys(files)}`, ...options);
        git(clone, 'push', '-qf', pushUrl, 'main');
        return git(clone, 'rev-parse', 'HEAD');
      },
    };
  }

  async model(script?: Script) {
    const model = await startModel(script);
    this.models.push(model);
    return model;
  }

  /** A repo and a model, and the commands that run the one against the other. */
  async scenario(script?: Script, files?: Record<string, string>, entry?: object) {
    return this.scenarioOn(this.repo(files, entry), script);
  }

  async scenarioOn<Repo extends { name: string }>(repo: Repo, script?: Script) {
    const model = await this.model(script);
    const cli = (args: string[], env = {}) => this.cli(args, { ...model.env, ...env });
    const run = (args: string[] = [], env = {}) =>
      cli(['run', 'Add a double function', '--repo', repo.name, ...args], env);
    const start = async (args: string[] = [], env = {}): Promise<string> => {
      const { json, stderr } = await run(['--detach', ...args], env);
      if (!json?.id) throw new Error(stderr);
      return json.id;
    };
    return { repo, model, cli, run, start };
  }

  /** The run's status, once it has ended or paused. */
  settled(id: string) {
    return eventually(async () => {
      const { json } = await this.cli(['status', id]);
      return json.ended_at || json.inbox.length > 0 ? json : sleep(300);
    });
  }

  workerPid(): number {
    return JSON.parse(readFileSync(join(this.dataDir, 'worker.json'), 'utf8')).pid;
  }

  temporalPid(): number {
    return JSON.parse(readFileSync(join(this.dataDir, 'temporal.json'), 'utf8')).pid;
  }

  /** The sandboxes that exist, as the back end itself lists them. */
  async sandboxes(): Promise<{ name: string; kill: () => Promise<unknown> }[]> {
    if (!existsSync(join(this.dataDir, 'host-id'))) return [];
    if (this.sandbox === 'docker') {
      const label = [`daedalus.host=${readFileSync(join(this.dataDir, 'host-id'), 'utf8').trim()}`];
      const docker = new Docker();
      const containers = await docker.listContainers({ all: true, filters: { label } });
      return containers.map(({ Id, Names }) => ({
        name: Names[0],
        kill: () => docker.getContainer(Id).remove({ force: true }),
      }));
    }
    const folder = join(this.dataDir, 'bubblewrap');
    return (existsSync(folder) ? readdirSync(folder) : []).map((name) => ({
      name,
      kill: async () => process.kill(-Number(readFileSync(join(folder, name, 'pid'), 'utf8')), 'SIGKILL'),
    }));
  }

  async tidy() {
    if (this.models.length === 0) return;
    const { json: open } = await this.cli(['status']);
    for (const { id } of Array.isArray(open) ? open : []) await this.cli(['abandon', id]);
    for (const model of this.models.splice(0)) model.close();
  }

  async close() {
    await this.cli(['down']);
    await Promise.allSettled((await this.sandboxes()).map(({ kill }) => kill()));
    await this.github?.close();
    await this.gitea?.close();
    if (!process.env.TEST_KEEP_FILES) await execa('rm', ['-rf', this.home]);
  }
}
