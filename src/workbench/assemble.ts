import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Config } from '../config/config.ts';
import { accessFor, describeAccess } from '../domain/model-access.ts';
import { setUpMcp } from '../mcp/setup.ts';
import { packagePath } from '../package-root.ts';
import { PROXY } from '../proof/toolchains/detector.ts';
import { JVM_OPTIONS, MAVEN_OPTS } from '../proof/toolchains/jvm.ts';
import type { SandboxBackend } from '../sandbox/backend.ts';
import type { Forwards } from '../sandbox/channel.ts';
import { INSIDE } from '../sandbox/layout.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import { ensureSystemFiles } from '../sandbox/system-files.ts';
import { Volumes } from '../sandbox/volumes.ts';
import { sandboxNameOf } from './finish.ts';
import type { GitGuard } from './git/guard.ts';
import { SYSTEM_SETTINGS } from './git/private-repo.ts';
import { displayAccess, dockerAccess, type HostAccess } from './host-access.ts';
import { SESSION_FILES } from './layout.ts';
import type { SessionPlan } from './plan.ts';
import { PROGRAMS } from './programs.ts';
import type { ProjectState } from './project-state.ts';
import { startScript } from './terminal.ts';
import { waysOut } from './ways-out.ts';

/** For the build tools that do not read the usual proxy variables. */
const PROXY_SETTINGS = {
  MAVEN_OPTS,
  GRADLE_OPTS: JVM_OPTIONS,
  YARN_HTTP_PROXY: PROXY.origin,
  YARN_HTTPS_PROXY: PROXY.origin,
};

export interface Keeping {
  config: Config;
  plan: SessionPlan;
  state: ProjectState;
  backend: SandboxBackend;
  guard: GitGuard;
  log: Logger;
}

/** Lays out a session's files and mounts. `env` is the agent program's own. */
export async function assembleSandbox({ config, plan, state, backend, guard, log }: Keeping): Promise<{
  sandbox: Sandbox;
  forwards: Forwards;
  env: Record<string, string>;
}> {
  const { variables } = config;
  const { project, folder, environment, limits, persona, runner } = plan;
  const volumes = new Volumes(config.dataDir);
  const access = plan.metered ? accessFor(config.secrets.model, runner) : undefined;
  // The sandbox runs as the user, who owns every volume already.
  const mcp = await setUpMcp(config, project, { handOver: () => Promise.resolve() }, persona?.mcp_servers);
  const granted: HostAccess[] = [
    ...(plan.display ? await displayAccess(variables) : []),
    ...(plan.dind ? [await dockerAccess(variables)] : []),
  ];
  const program = PROGRAMS[runner](plan, mcp.servers, access && describeAccess(access).kind);
  const listed = [...plan.egress, ...mcp.destinations, ...granted.flatMap((each) => each.destinations ?? [])];
  const forwards = waysOut(config, plan, access, listed, log);

  const [home, session] = [`${state.volume}/home`, `${state.volume}/session`];
  await Promise.all([home, session].map((volume) => volumes.create(volume)));
  const files = [
    ...[program.files, ...granted.map((each) => each.files ?? {})].flatMap((each) =>
      Object.entries<string | Buffer>(each),
    ),
    ['workbench.cjs', readFileSync(packagePath('dist/workbench.cjs'))],
    ['gitconfig', SYSTEM_SETTINGS],
    ['start.sh', startScript(program, Boolean(variables.NO_COLOR))],
  ] as const;
  for (const [name, content] of files)
    writeFileSync(join(volumes.path(session), name), content, { mode: 0o600 });

  const workspace = await guard.prepare(folder, variables, [config.checkoutDir]);
  const sandbox = new Sandbox(backend, ensureSystemFiles(volumes, backend.caller, variables), {
    ...{ name: sandboxNameOf(state), environment, limits },
    asCaller: { groups: granted.flatMap((each) => each.groups ?? []) },
    ports: [...forwards.keys()],
    env: { ...PROXY_SETTINGS, GIT_CONFIG_SYSTEM: `${SESSION_FILES}/gitconfig` },
    mounts: [
      ...workspace,
      { volume: home, target: INSIDE.home, writable: true },
      { volume: session, target: SESSION_FILES },
      ...mcp.mounts,
      ...granted.flatMap((each) => each.mounts ?? []),
    ],
  });
  const terminal = { TERM: 'xterm-256color', ...(variables.COLORTERM && { COLORTERM: variables.COLORTERM }) };
  const layers = [terminal, ...granted.map((each) => each.env), persona?.env, program.env];
  return { sandbox, forwards, env: Object.assign({}, ...layers) as Record<string, string> };
}
