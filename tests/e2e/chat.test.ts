import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import which from 'which';
import { costOf } from '../../src/domain/pricing.ts';
import { isRunning } from '../../src/util/processes.ts';
import { call, reply, startApi, text, thinking } from '../agent/api.ts';
import { latch, say, textOf } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';
import { cleanEnv, eventually, git, useWorld, writeFiles } from '../support/world.ts';

const KEY = 'dummy-chat-key-31b7';
const world = useWorld();
const inTmux = which.sync('tmux', { nothrow: true }) || process.env.CI ? describe : describe.skip;
const run = (command: string) => call('run_command', { command });

async function openChat(api: { url: string }, args: string[] = []) {
  const home = mkdtempSync(join(world.home, 'chat-'));
  const at = (path: string) => join(home, 'app', path);
  writeFiles(at('.'), { 'server.js': 'const routes = {\n  home: 1,\n};\n' });
  const env = {
    ...cleanEnv(home),
    ANTHROPIC_BASE_URL: api.url,
    ANTHROPIC_API_KEY: KEY,
    DAEDALUS_MODEL: 'claude-opus-5-6',
  };
  const terminal = await openTerminal([world.program, 'chat', ...args], at('.'), env);
  /** Waits for `pattern`, and then for the next prompt. */
  const until = (pattern: RegExp) => terminal.shows(new RegExp(`${pattern.source}[^]*\\n  ❯$`));
  const asks = (pattern: RegExp) => terminal.shows(new RegExp(`${pattern.source}[^]*\\[a] always  ›$`));
  const sleeper = async (file: string) => {
    const pid = await eventually(() => existsSync(at(file)) && Number(readFileSync(at(file), 'utf8')));
    await eventually(() => isRunning(pid, 'sleep'));
    return { gone: () => eventually(() => !isRunning(pid, 'sleep'), 30) };
  };
  return Object.assign(terminal, { home, at, until, asks, sleeper });
}

test('chat refuses to run outside a terminal', async () => {
  const { exitCode, stderr } = await world.spawn(['chat', 'add a test']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('only runs in an interactive terminal')]);
});

inTmux('chat', () => {
  test('shows cards, asks first, renders Markdown, obeys its commands, and keeps nothing', async () => {
    using api = await startApi(
      reply(thinking('Read the routes first.'), call('read_file', { path: 'server.js' })),
      reply(call('edit_file', { path: 'server.js', old_string: 'home: 1', new_string: 'health: 2' })),
      reply(call('write_file', { path: 'no.txt', content: 'unwanted' })),
      reply(run('echo 12 passing; env'), call('write_file', { path: 'yes.txt', content: 'wanted' })),
      {
        ...reply(text('# Done\n- Added **health** to `routes` in __init__.py\n```js\n# raw **\n```')),
        usage: { cache_read_input_tokens: 5000 },
      },
      reply(text('Second.')),
      reply(text('Fresh.')),
    );
    await using chat = await openChat(api, ['add /health']);
    await chat.asks(/✎ edit_file {2}edit server.js\n[^]*│ - {3}home: 1,\n {2}│ \+ {3}health: 2,/);
    expect(readFileSync(chat.at('server.js'), 'utf8')).toContain('home');
    await chat.enter('y');
    await chat.asks(/create no.txt\n {2}│ \+ unwanted/);
    await chat.enter('and why?');
    await chat.asks(/❯ run_command {2}\$ echo 12 passing/);
    expect(api.heard()).toContain('The user declined');
    await chat.enter('a');
    const screen = await chat.until(
      /✻ forged in \S+ · ↑5.0K ↓250 tokens · 5.0K from cache[^]*◆ auto · ↑5.0K ↓250/,
    );
    expect(screen).toMatch(
      /✦ thinking\n {2}│ Read the routes first.\n\n {2}╭─ ◫ read_file {2}read server.js\n {2}╰─ ✓ 3 lines/,
    );
    expect(screen).toContain(
      '\n  Done\n  • Added health to routes in __init__.py\n  ┌─ js\n  │ # raw **\n  └─',
    );
    expect(readdirSync(chat.at('.'))).toEqual(['server.js', 'yes.txt']);
    expect(readFileSync(chat.at('server.js'), 'utf8')).toContain('health');
    expect(api.heard()).toMatch(/12 passing.*HOME=/);
    expect(api.heard()).not.toContain(KEY);
    expect(api.requests[0]).toMatchObject({
      model: 'claude-opus-5-6',
      output_config: { effort: 'high' },
      fallbacks: 'default',
    });

    await chat.tmux('set-buffer', 'two\n\tlines\n');
    await chat.tmux('paste-buffer', '-p');
    await chat.enter('pasted');
    await chat.until(/Second/);
    expect(JSON.stringify(api.requests.at(-1).messages)).toMatch(/add \/health.*"two\\n\\tlines\\npasted"/);
    for (const [line, answer] of Object.entries({
      '/auto': /need your approval[^]*◇ ask/,
      '/auto off': /by itself[^]*◇ ask/,
      '/cost': /input +6,000 tokens\n +cache reads +5,000 tokens\n +output +300 tokens\n +list price +\$0.03/,
      '/help': /\/handoff \[task]/,
      '/halp': /no command \/halp/,
      '/handoff do it': /in no git repo/,
    })) {
      await chat.enter(line);
      await chat.until(answer);
    }
    await chat.enter('/clear');
    await chat.shows(/^\s*─+ ◇ ask.*\n {2}❯$/);
    await chat.enter('/etc/hosts is a path');
    await chat.until(/Fresh/);
    expect(api.requests.at(-1).messages).toHaveLength(1);
    await chat.enter('/exit');
    await chat.shows(/exited 0/);
    expect(readdirSync(chat.home)).toEqual(['app']);
  });

  test('no text drives the terminal or hides what is approved, and keys typed early approve nothing', async () => {
    const wild = '\x1b]2;owned\x07\x1b[2J\x9b2J\x1b[8m\u202e';
    const held = latch();
    using api = await startApi(
      () =>
        held.before(
          reply(
            text(`${wild}&#x202e;Hello\n`),
            run(`touch bad #\r\x1b[2Kls\u200b${'\n'.repeat(60)}ls`),
          ) as never,
        )() as never,
      reply(thinking(wild), call('write_file', { path: `a\n${wild}`, content: wild }), call(wild, {})),
      reply(
        run(String.raw`printf '\033]2;owned\007\033[2Jplain'`),
        call('read_file', { path: `../${wild}` }),
      ),
      { status: 400, message: wild },
    );
    await using chat = await openChat(api, ['go']);
    await chat.tmux('pipe-pane', `cat >'${chat.home}/raw'`);
    await held.reached;
    await chat.enter('a');
    // Two frames of the spinner show that the keys have been read.
    const frame = async () => /(\S) forging/.exec(await chat.screen())?.[1];
    for (const _ of [1, 2]) {
      const last = await frame();
      await eventually(async () => (await frame()) !== last);
    }
    held.open();
    await chat.asks(/\$ touch bad #<U\+000D><U\+001B>\[2Kls<U\+200B>\n[^]*This takes 61 rows/);
    await chat.enter('n');
    await chat.asks(/create a<U\+000A><U\+001B>]2;owned[^]*│ \+ <U\+001B>]2;owned<U\+0007>/);
    await chat.enter('n');
    await chat.asks(/printf/);
    await chat.enter('y');
    await chat.shows(/Hello[^]*│ plain\n[^]*API error 400[^]*❯ a$/);
    const raw = await eventually(
      () => /^[^]*API error 400[^]*DAEDALUS_MODEL/.exec(readFileSync(join(chat.home, 'raw'), 'utf8'))?.[0],
    );
    for (const code of ['\x1b]', '\x07', '\x1b[2J', '\x9b', '\x1b[8m', '\u202e'])
      expect(raw).not.toContain(code);
    expect(readdirSync(chat.at('.'))).toEqual(['server.js']);
  });

  test('Ctrl-C stops a reply, a question, or a command with its children, and then leaves', async () => {
    using api = await startApi(
      { ...reply(text('Half a sentence')), ending: 'hang' },
      reply(run('touch never')),
      reply(run('sleep 600 & echo $! >pid; wait'), run('touch never')),
      reply(run('sleep 600 & echo $! >left')),
      reply(text('Started.')),
    );
    await using chat = await openChat(api);
    await chat.until(/◇ ask/);
    await chat.enter('one');
    await chat.shows(/Half a sentence\n.*forging/);
    await chat.press('C-c');
    await chat.until(/Stopped/);
    await chat.enter('two');
    await chat.asks(/touch never/);
    await chat.press('C-c');
    await chat.until(/✗ stopped/);
    await chat.enter('three');
    await chat.asks(/sleep 600/);
    await chat.enter('a');
    const child = await chat.sleeper('pid');
    await chat.press('C-c');
    await child.gone();
    await chat.until(/◆ auto/);
    await chat.enter('four');
    await chat.until(/Started/);
    const left = await chat.sleeper('left');
    await chat.press('draft');
    await chat.shows(/❯ draft$/);
    await chat.press('C-c');
    await chat.until(/Started/);
    await chat.press('C-c');
    await chat.shows(/exited 0/);
    await left.gone();
    expect(existsSync(chat.at('never'))).toBe(false);
  });

  test('each failure has its message, and closing the terminal ends its commands', async () => {
    const thrice = (status: number) => Array(3).fill({ status, message: 'Not now.' });
    const handover = {
      type: 'fallback',
      from: { model: 'claude-opus-5-6' },
      to: { model: 'claude-opus-4-8' },
    };
    using api = await startApi();
    await using chat = await openChat(api);
    await chat.until(/◇ ask/);
    for (const [task, replies, message] of [
      [
        'key',
        [{ status: 401, message: `${KEY} is wrong` }],
        /✗ No valid credentials.*\n +\[secret] is wrong/,
      ],
      ['rate', thrice(429), /✗ Rate limited/],
      ['server', thrice(500), /✗ API error 500: Not now/],
      ['rejected', [{ status: 400, message: 'No such model' }], /✗ API error 400.*\n.*DAEDALUS_MODEL/],
      ['refused', [{ stop: 'refusal' }], /! The model declined this request/],
      [
        'long',
        [{ ...reply(run('touch never')), stop: 'max_tokens' }],
        /! Output hit the token limit mid tool call/,
      ],
      [
        'other',
        [reply(thinking('Hm.'), run('touch never'), handover, text('Fine.'))],
        /claude-opus-4-8 takes over[^]*Fine/,
      ],
    ] as const) {
      api.replies.push(...replies);
      await chat.enter(task);
      await chat.until(message);
    }
    api.replies.push(reply(run('sleep 600 & echo $! >pid; wait')));
    await chat.enter('last');
    await chat.asks(/sleep 600/);
    const { messages } = api.requests.at(-1);
    expect(JSON.stringify(messages)).not.toMatch(/rejected|refused|never/);
    expect(messages.at(-2).content.map(({ type }) => type)).toEqual(['fallback', 'text']);
    await chat.enter('y');
    const child = await chat.sleeper('pid');
    await chat.tmux('new-window');
    await chat.tmux('kill-window', '-t', '0');
    await child.gone();
  });

  test('/handoff starts a run, which native agents carry to a pull request, and which is metered', async () => {
    const task = 'Add a double function\n\nIt goes in lib.js.';
    const { repo, model } = await world.scenario({
      '': [say('It belongs in lib.js.'), say(task)],
    });
    git(repo.clone, 'remote', 'add', 'origin', world.github.cloneUrl('acme', repo.name));
    const env = { ...world.env, ...model.env, DAEDALUS_RUNNER: 'native', TARGET_REPO_URL: world.repo().name };
    await using chat = await openTerminal([world.program, 'chat', 'where would double go?'], repo.clone, env);
    await chat.shows(/forged[^]*❯$/);
    const endings = { n: /Nothing was started[^]*❯$/, yes: /Stopped[^]*❯$/, y: /handed off[^]*❯$/ };
    for (const [answer, ending] of Object.entries(endings)) {
      await chat.enter('/handoff');
      await chat.shows(/It goes in lib.js.\n.*start a run.*›$/);
      expect(existsSync(world.dataDir)).toBe(answer === 'y');
      await chat.enter(answer);
      if (answer === 'yes') {
        // The service takes seconds to start.
        await eventually(() => existsSync(world.dataDir));
        await chat.press('C-c');
      }
      await chat.shows(ending);
    }
    const [, id] = /daedalus logs (\S+) -f/.exec(await chat.screen());
    await chat.enter('/quit');
    await chat.shows(/exited 0/);

    const status = await world.settled(id);
    expect(model.briefs('planner')).toHaveLength(1);
    expect(status).toMatchObject({ phase: 'done', pr_url: expect.any(String) });
    expect(repo.show(status.branch, 'lib.js')).toContain('double');
    expect(textOf(model.of('planner')[0])).toContain('It goes in lib.js.');
    const calls = model.calls.filter(({ role }) => role);
    expect(calls.every(({ headers }) => headers['user-agent'].startsWith('Anthropic/JS'))).toBe(true);
    const input = calls.map(({ body }) => costOf(JSON.parse(body).model, { input_tokens: body.length / 4 }));
    const least = input.reduce((sum, cost) => sum + cost);
    expect(status.cost_usd).toBeGreaterThan(least);
    expect(status.cost_usd).toBeLessThan(least * 1.2);
  });
});
