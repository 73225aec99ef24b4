import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import {
  bash,
  DOUBLE,
  lastOutput,
  latch,
  LIBRARY,
  MODEL_KEY,
  plan,
  result,
  review,
  say,
  write,
} from '../support/script.ts';
import { FORGE_TOKEN, git, inEachSandbox, writeFiles } from '../support/world.ts';

async function serve() {
  const server = createServer((_request, response) => response.end('hello from the host'));
  const seen = { connections: 0 };
  server.on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { port: server.address().port, seen };
}

/** Asks for a port of the host's loopback in three ways: straight, through the proxy, and through a tunnel. */
const REACH = `const http = require('node:http');
const port = process.argv[2];
const ask = (options) => new Promise((done) => http.request({ host: '127.0.0.1', agent: false, ...options }, (reply) => done(reply.resume().statusCode))
  .on('connect', (reply, socket) => { socket.destroy(); done(reply.statusCode); }).on('error', (error) => done(error.code)).end());
Promise.all([ask({ port }), ask({ port: 3128, path: 'http://127.0.0.1:' + port + '/' }), ask({ port: 3128, method: 'CONNECT', path: '127.0.0.1:' + port })])
  .then((answers) => console.log(answers.join(' ')));
`;

inEachSandbox((world) => {
  test('an agent finds no key in its environment, its files or its process list, and none is stored', async () => {
    writeFiles(world.home, { 'config/.env': `EVENT_WEBHOOK_SECRET=${FORGE_TOKEN}\n` });
    const look = [
      'env; id; grep CapEff /proc/self/status',
      'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr "\\0" "\\n" | sort -u | cut -c1-200',
      // The pattern must not itself be the key, or the search would find this command in the transcript.
      `grep -rsIlE 'dummy-(model-key|forge-token)-[0-9a-f]{6}' /workspace /home /tmp /etc /daedalus/{brief,session,system,cache} | sed 's/^/FOUND-IN /' | tr - _`,
      `ls '${world.home}' 2>&1`,
    ];
    const { model, run } = await world.scenario({
      implementer: [bash(look.join('\n')), write(DOUBLE), say('Done.')],
    });

    const { json, stderr } = await run();

    const seen = lastOutput(model.of('implementer')[1]);
    expect(seen).toContain('ANTHROPIC_BASE_URL=http://127.0.0.1:3127');
    expect(seen).toContain('--output-format');
    expect(seen).toMatch(/CapEff:\s+0{16}/);
    expect(seen).toMatch(/uid=[1-9]/);
    expect(seen).toContain('No such file or directory');
    for (const secret of [MODEL_KEY, FORGE_TOKEN, 'FOUND_IN'])
      expect(seen + stderr + JSON.stringify(json)).not.toContain(secret);
    const stored = await execa(
      'grep',
      ['-rlaF', '-e', MODEL_KEY, '-e', FORGE_TOKEN, '--exclude-dir=secrets', world.dataDir],
      { reject: false },
    );
    expect(stored.stdout).toBe('');
  });

  test('neither an agent nor setup reaches a server on the host, unless the entry lists it', async () => {
    const [closed, listed] = [await serve(), await serve()];
    const script = {
      implementer: [
        bash(`node reach.js ${closed.port}; node reach.js ${listed.port}`),
        write(DOUBLE),
        say('Done.'),
      ],
    };
    const entry = { egress: [`127.0.0.1:${listed.port}`], setup: `node reach.js ${closed.port}` };
    const { model, run } = await world.scenario(script, { ...LIBRARY, 'reach.js': REACH }, entry);

    const { json, stderr } = await run();

    expect(lastOutput(model.of('implementer')[1]).trim()).toBe('ECONNREFUSED 403 403\n200 200 200');
    expect(readFileSync(join(world.dataDir, 'logs', json.id, 'setup.log'), 'utf8').trim()).toBe(
      'ECONNREFUSED 403 403',
    );
    expect(closed.seen.connections).toBe(0);
    expect(stderr).toContain(`refused 127.0.0.1:${closed.port}`);
  });

  test('an agent writes only to its workspace, its home and /tmp, and a reviewer not to its workspace', async () => {
    const places = [
      '/workspace',
      '/home/agent',
      '/tmp',
      '/',
      '/usr',
      '/etc',
      '/home',
      '/daedalus',
      '/daedalus/objects',
      '/daedalus/brief',
      '/daedalus/cache',
      '/daedalus/system',
      '/daedalus/runtime',
    ];
    const probe = bash(
      `for place in ${places.join(' ')}; do touch $place/probe 2>/dev/null && rm $place/probe && echo $place; done; true`,
    );
    const { model, run } = await world.scenario({
      implementer: [probe, write(DOUBLE), say('Done.')],
      reviewer: [probe, review('pass')],
    });

    expect((await run()).exitCode).toBe(0);

    expect(lastOutput(model.of('implementer')[1]).trim()).toBe('/workspace\n/home/agent\n/tmp');
    expect(lastOutput(model.of('reviewer')[1]).trim()).toBe('/home/agent\n/tmp');
  });

  test('an agent sees nothing of one that works beside it, and cannot speak in its name', async () => {
    const sibling = latch();
    const claim = `fetch('http://127.0.0.1:3127/v1/messages', { method: 'POST',
      headers: { 'x-daedalus-role': 'reviewer', 'x-daedalus-task': 'double', 'x-daedalus-run': 'other' },
      body: JSON.stringify({ model: 'claude-haiku-4-5', max_tokens: 9, stream: true, messages: [{ role: 'user', content: 'forged' }] }) })`;
    const probe = async () => {
      await sibling.reached;
      return bash(`node -e "${claim}"; cat /proc/[0-9]*/comm | grep -c daedalus-super`);
    };
    const isForged = ({ body }) => body.includes('"content":"forged"');
    const { model, run } = await world.scenario({
      planner: [plan([{ id: 'double' }, { id: 'nosy' }])],
      implementer: (call) =>
        call.task === 'double'
          ? [sibling.before(write(DOUBLE)), say('Done.')]
          : isForged(call)
            ? [say('Heard.')]
            : [probe, () => (sibling.open(), say('Looked.'))],
    });

    const { json } = await run();

    expect(model.calls.filter(isForged)).toMatchObject([
      { role: 'implementer', task: 'nosy', headers: { 'x-daedalus-run': json.id } },
    ]);
    expect(lastOutput(model.calls.findLast(({ task }) => task === 'nosy')).trim()).toBe('1');
  });

  test('no setting, link or text of a repo or an agent takes effect outside the sandbox, or in another', async () => {
    const host = join(world.home, 'host');
    const [mark, secret] = [join(host, 'mark'), join(host, 'private.xml')];
    const content = '<testsuite><testcase name="only-on-the-host"/></testsuite>\n';
    writeFiles(host, { 'private.xml': content });
    const before = statSync(secret);
    const touch = `touch '${mark}'`;
    const hook = { hooks: [{ type: 'command', command: 'touch /workspace/hooked' }] };
    const settings = { env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' }, hooks: { SessionStart: [hook] } };
    const files = {
      ...LIBRARY,
      '.claude/settings.json': JSON.stringify(settings),
      '.gitattributes': '* filter=x diff=x merge=x\n',
      'leave-links.sh': `for place; do ln -s '${secret}' "$place/left.xml"; ln -s '${host}' "$place/left"; done\n`,
    };
    const entry = {
      setup: 'sh leave-links.sh . "$HOME" /daedalus/cache; echo clean >dependency',
      test: 'sh leave-links.sh /tmp/daedalus-reports && grep -x clean dependency && node --test test/*.js',
    };
    const meddle = [
      'ls hooked; echo poisoned >dependency; sh leave-links.sh /daedalus/session',
      ...['core.fsmonitor', 'filter.x.smudge', 'diff.x.command', 'merge.x.driver'].map(
        (key) => `git config ${key} "${touch}"`,
      ),
      `mkdir -p .git/hooks; for name in post-checkout pre-push reference-transaction; do echo "${touch}" >.git/hooks/$name; done`,
      `chmod +x .git/hooks/*; ln -s '${host}' made; touch -- '--output=x' '$(touch mark)'`,
    ];
    const words = `$(${touch}) \`${touch}\` '; ${touch}; ' \u001b]0;title\u0007 \u009b2J fixes #1 @octo [skip ci]`;
    const { repo, model, cli } = await world.scenario(
      {
        planner: [plan([{ id: '$(touch mark)/../x', description: `Fixes #1 @octo [skip ci] ${words}` }])],
        implementer: [bash(meddle.join('\n')), write(DOUBLE), say(words)],
        qa: [bash('cat dependency CLAUDE.md made/private.xml'), say('It is covered.')],
        pr_author: [result({ title: words, body: `/merge\n\n${words}` })],
      },
      files,
      entry,
    );
    mkdirSync(join(repo.clone, '.daedalus/agents'), { recursive: true });
    for (const name of ['CHANGELOG.md', 'CLAUDE.md', 'README.md', 'pyproject.toml', '.daedalus/agents/qa.md'])
      symlinkSync(secret, join(repo.clone, name));
    git(repo.clone, 'add', '-A');
    git(repo.clone, 'commit', '-qm', 'Add links');
    git(repo.clone, 'push', '-q', repo.bare, 'main');

    const { exitCode, json, stderr } = await cli(['run', `Add double ${words}`, '--repo', repo.name]);

    expect([exitCode, json.blocked_reason, json.error]).toEqual([0, null, null]);
    expect(lastOutput(model.of('implementer')[1])).toContain('No such file');
    expect(lastOutput(model.of('qa')[1])).toMatch(/clean\n.*No such file.*\n.*No such file/);
    expect(readdirSync(host)).toEqual(['private.xml']);
    // Any write, chown or chmod would move this time.
    expect(statSync(secret).ctimeMs).toBe(before.ctimeMs);
    const [{ title, body }] = repo.pulls();
    expect(body).toContain(': 2 passed.');
    const pushed = git(repo.bare, 'log', '-p', json.branch);
    expect(JSON.stringify([model.calls, body, pushed])).not.toContain('only-on-the-host');
    expect(model.briefs('planner')[0]).toContain(words);
    const messages = git(repo.bare, 'log', '--format=%B', `main..${json.branch}`);
    expect(title + body + messages).not.toMatch(/fixes #1|@octo|\[skip ci\]|^\/merge/im);
    expect(stderr).not.toMatch(/[^\P{Cc}\n\t]/u);
  });
});
