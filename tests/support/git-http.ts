// What the forge stand-ins share: a server on loopback, real git over smart HTTP, and faults on demand.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';

export interface StandInOptions {
  token: string;
  reposDir: string;
}

export interface Reply {
  status: number;
  /** A string is sent as a web page, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

export interface RecordedRequest {
  method: string;
  /** As it was sent, still encoded. */
  path: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  /** The parsed JSON of an API request. */
  body?: Record<string, unknown>;
  reply?: Reply;
}

/** A pull request, in the same form for every host. */
export interface Pull {
  number: number;
  url: string;
  /** `owner/repo`, or `project/repo`. */
  repo: string;
  head: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
  open: boolean;
  workItems: string[];
}

/** Tests change these while the server runs. */
export interface Settings {
  token: string;
  readOnly: boolean;
  drafts: boolean;
}

/** A reply in place of the real one; or `lose`, which acts and then drops the connection; or `hang`. */
export type Fault = Reply | 'lose' | 'hang';

export interface StandIn {
  origin: string;
  settings: Settings;
  pulls: Pull[];
  /** API requests. */
  requests: RecordedRequest[];
  gitRequests: RecordedRequest[];
  /** Applies to the next API request with this method. */
  failNext(method: string, fault: Fault): void;
  /** Applies to every API request but OPTIONS, until it is called with nothing. */
  failAll(reply?: Reply): void;
  /** The next git request waits for this. */
  beforeNextGit(work: () => Promise<unknown>): void;
  close(): Promise<void>;
}

interface Host {
  /** The bare repo that a clone URL's decoded path names. */
  gitDir(path: string): string;
  answer(request: RecordedRequest, standIn: StandIn): Promise<Reply>;
  /** Before git reads this repo, and after it has taken a push. */
  onGit?(gitDir: string, pushed: boolean): void;
}

const GIT_ROUTE = /^(.*)(\/info\/refs|\/git-upload-pack|\/git-receive-pack)$/;
export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

export async function startStandIn(token: string, host: Host): Promise<StandIn> {
  const faults: { method: string; fault: Fault }[] = [];
  const beforeGit: (() => Promise<unknown>)[] = [];
  let outage: Reply | undefined;
  const server = createServer(async (incoming, response) => {
    try {
      const url = new URL(incoming.url ?? '/', standIn.origin);
      const { method = 'GET', headers } = incoming;
      const request: RecordedRequest = {
        method,
        headers,
        path: url.pathname,
        query: Object.fromEntries(url.searchParams),
      };
      const input = await buffer(incoming);
      const [, repoPath, route] = GIT_ROUTE.exec(decodeURIComponent(url.pathname)) ?? [];
      if (repoPath && route) {
        standIn.gitRequests.push(request);
        await beforeGit.shift()?.();
        const gitDir = host.gitDir(repoPath);
        host.onGit?.(gitDir, false);
        await serveGit(request, input, response, gitDir, route, standIn.settings);
        if (route === '/git-receive-pack') host.onGit?.(gitDir, true);
        return;
      }

      if (input.length > 0) request.body = JSON.parse(input.toString());
      standIn.requests.push(request);
      const index = faults.findIndex((entry) => entry.method === method);
      const fault =
        index < 0 ? (method === 'OPTIONS' ? undefined : outage) : faults.splice(index, 1)[0]?.fault;
      if (fault === 'hang') return;
      request.reply = typeof fault === 'object' ? fault : await host.answer(request, standIn);
      if (fault === 'lose') response.destroy();
      else send(response, request.reply);
    } catch (error) {
      send(response, { status: 500, body: { message: `The stand-in failed: ${String(error)}` } });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const standIn: StandIn = {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    settings: { token, readOnly: false, drafts: true },
    pulls: [],
    requests: [],
    gitRequests: [],
    failNext: (method, fault) => void faults.push({ method, fault }),
    failAll: (reply) => void (outage = reply),
    beforeNextGit: (work) => void beforeGit.push(work),
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
  return standIn;
}

/** The token of a request, whether it came as a bearer token or as the password. */
export function tokenOf({ headers }: RecordedRequest): string | undefined {
  const [scheme, value = ''] = headers.authorization?.split(' ') ?? [];
  if (scheme?.toLowerCase() !== 'basic') return value || undefined;
  return Buffer.from(value, 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}

export async function branchTip(gitDir: string, branch: string): Promise<string | undefined> {
  return (await git(gitDir, 'rev-parse', '--verify', '--quiet', `refs/heads/${branch}`)).stdout || undefined;
}

export async function hasNewCommits(gitDir: string, base: string, head: string): Promise<boolean> {
  return (await git(gitDir, 'rev-list', '-1', `refs/heads/${base}..refs/heads/${head}`)).stdout !== '';
}

export async function defaultBranch(gitDir: string): Promise<string> {
  return (await git(gitDir, 'symbolic-ref', '--short', 'HEAD')).stdout;
}

function git(gitDir: string, ...args: string[]) {
  return execa('git', ['--git-dir', gitDir, ...args], { env: GIT_ENV, extendEnv: false, reject: false });
}

function send(response: ServerResponse, { status, body = '', headers }: Reply): void {
  const isPage = typeof body === 'string';
  const type = `${isPage ? 'text/html' : 'application/json'}; charset=utf-8`;
  response.writeHead(status, { 'content-type': type, ...headers }).end(isPage ? body : JSON.stringify(body));
}

async function serveGit(
  request: RecordedRequest,
  input: Buffer,
  response: ServerResponse,
  gitDir: string,
  route: string,
  settings: Settings,
): Promise<void> {
  if (tokenOf(request) !== settings.token) {
    return send(response, { status: 401, headers: { 'www-authenticate': 'Basic realm="git"' } });
  }
  if (!existsSync(gitDir)) return send(response, { status: 404 });
  const pushes = route === '/git-receive-pack' || request.query.service === 'git-receive-pack';
  if (pushes && settings.readOnly) {
    const headers = { 'content-type': 'text/plain' };
    return send(response, { status: 403, headers, body: 'Write access to repository not granted.' });
  }

  const { stdout } = await execa('git', ['http-backend'], {
    input,
    encoding: 'buffer',
    stripFinalNewline: false,
    reject: false,
    extendEnv: false,
    env: {
      ...GIT_ENV,
      GIT_PROJECT_ROOT: gitDir,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
      PATH_INFO: route,
      QUERY_STRING: new URLSearchParams(request.query).toString(),
      REQUEST_METHOD: request.method,
      REMOTE_USER: 'token',
      CONTENT_TYPE: request.headers['content-type'],
      CONTENT_LENGTH: String(input.length),
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    },
  });
  const output = Buffer.from(stdout);
  const headEnd = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, headEnd).toString().split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(parseInt(Status), headers).end(output.subarray(headEnd + 4));
}
