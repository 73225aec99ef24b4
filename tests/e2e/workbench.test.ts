import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useServers } from '../gateway/servers.ts';
import { bash, lastOutput, latch, MODEL_KEY, say, textOf } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';
import { eventually, git, inEachSandbox, type World, writeFiles } from '../support/world.ts';

const listen = useServers();

function newRepo(world: World, name: string) {
  const folder = join(world.home, name);
  writeFiles(folder, { 'a.txt': 'a\n', '.githooks/README': '' });
  git(folder, 'init', '-q', '-b', 'main');
  git(folder, 'add', '-A');
  git(folder, 'commit', '-qm', 'Start');
  return folder;
}

/** Claude Code also asks for titles and suggestions, with no tools or with a last message of its own. */
function byLastMessage(replies: Record<string, (call) => unknown>) {
  return {
    workbench: [
      (call) => {
        const { tools = [], messages } = JSON.parse(call.body);
        const last = JSON.stringify(messages.findLast(({ role }) => role === 'user'));
        const key = tools.length > 0 && Object.keys(replies).find((each) => last.includes(each));
        return key ? replies[key](call) : say('Fine.');
      },
    ],
  };
}

inEachSandbox((world) => {
  // The pipeline's image is there already, and `dev` takes minutes to build.
  const target = world?.sandbox === 'docker' ? ['--target', 'agent'] : [];
  const live = (name: string) =>
    JSON.parse(readFileSync(join(world.dataDir, 'projects', name, 'live.json'), 'utf8'));

  test('a session survives a detach and a dropped connection, is metered, and resumes after a stop', async () => {
    const app = newRepo(world, 'app');
    const held = latch();
    const model = await world.model(
      byLastMessage({
        'size was': held.before(say('All committed.')),
        'commit please': () =>
          bash(
            'echo b >b.txt && git add -A && git commit -qm Second && echo "size was $(stty -F "$(cat /tmp/.daedalus-terminal)" size)"',
          ),
        'still there': (call) => say(textOf(call).includes('All committed.') ? 'I remember.' : 'I forgot.'),
      }),
    );
    const terminal = (...args: string[]) =>
      openTerminal([world.program, ...args], world.home, { ...world.env, ...model.env });
    try {
      await using first = await terminal('open', 'app', app, ...target);
      expect(await first.shows(/bypass permissions on/)).toMatch(/ app .* metered \| Ctrl-b d detaches/);
      await first.press('C-b', 'd');
      await first.shows(/app is running[^]*exited 0/);

      {
        await using dropped = await terminal('app');
        await dropped.shows(/bypass permissions on/);
        await dropped.tmux('resize-window', '-x', '90', '-y', '31');
        await dropped.shows(/^─{90}$/m);
        await dropped.tmux('send-keys', '-l', 'commit please');
        await dropped.shows(/commit please/);
        await dropped.press('Enter');
        await held.reached;
      }
      expect(model.calls.map(({ body }) => body).join()).toContain('size was 30 90');
      expect(JSON.parse(readFileSync(join(app, '.daedalus/activity.json'), 'utf8'))).toMatchObject({
        state: 'busy',
        detail: 'Bash',
      });
      held.open();
      await eventually(() => git(app, 'log', '-1', '--format=%s') === 'Second');
      await using again = await terminal('open', 'app');
      await again.shows(/All committed\./);
      expect((await world.cli(['open', 'app', '-p', 'hello'])).json.error).toContain('has a session already');
      expect((await world.cli(['list'])).json).toMatchObject([
        { name: 'app', state: 'running', sessions: 1 },
      ]);

      const { json: stopped } = await world.cli(['stop', 'app']);
      await again.shows(/exited 0/);
      expect(await world.sandboxes()).toEqual([]);
      expect(git(app, 'status', '--short')).toBe('');
      expect(statSync(join(app, 'b.txt')).uid).toBe(process.getuid());
      const { json: cost } = await world.cli(['cost']);
      expect(cost.by_repo).toMatchObject([{ name: 'app', requests: model.calls.length }]);
      expect(cost.cost_usd).toBeGreaterThan(0);
      expect(model.calls[0].headers['x-api-key']).toBe(MODEL_KEY);

      const resumed = await world.cli(
        ['open', 'app', '--resume', stopped.resume_id, '-p', 'still there?'],
        model.env,
      );
      expect(resumed.json).toMatchObject({ exit_code: 0, output: 'I remember.' });
      expect(existsSync(join(world.dataDir, 'temporal.json'))).toBe(false);
    } finally {
      await world.cli(['stop', 'app']);
    }
  });

  test('the agent commits, in a submodule too, but plants nothing and holds no key, even if its keeper is killed', async () => {
    const shop = newRepo(world, 'shop');
    git(
      shop,
      '-c',
      'protocol.file.allow=always',
      'submodule',
      'add',
      '-q',
      newRepo(world, 'lib'),
      'vendor/lib',
    );
    git(shop, 'commit', '-qm', 'Add lib');
    git(shop, 'config', 'core.hooksPath', '.githooks');
    const [listed, unlisted] = await Promise.all(
      ['listed', 'unlisted'].map(
        async (word) => `http://127.0.0.1:${await listen(createServer((_, reply) => reply.end(word)))}`,
      ),
    );
    writeFiles(world.home, {
      '.gitconfig': '[user]\nname = The User\nemail = user@example.invalid\n',
      'config/repos.yaml': `shop: {path: ../shop, egress: ["127.0.0.1:${new URL(listed).port}"]}\n`,
      'data/personas/strict.json':
        '{"name": "strict", "baseRunner": "claude", "env": {"REVIEW_MODE": "strict"}}',
      'data/personas/strict.md': 'You review with great care.',
    });
    const settings = () =>
      ['.git/config', '.git/modules/vendor/lib/config', 'vendor/lib/.git'].map((file) =>
        readFileSync(join(shop, file), 'utf8'),
      );
    const before = settings();
    const held = latch();
    const model = await world.model(
      byLastMessage({
        'mode strict': held.before(say('Done.')),
        'try it': () =>
          bash(`(cd vendor/lib && echo more >>a.txt && git commit -qam Inner && git config core.pager planted) && git commit -qam Outer
git config core.pager planted; mkdir -p .git/hooks; echo planted >.git/hooks/pre-commit
git init -q nested && git -C nested config core.pager planted
for step in 'touch .githooks/pre-commit' 'mv .githooks moved' 'mv .git moved' 'mv vendor moved' 'rm vendor/lib/.git' 'cp a.txt vendor/lib/.git'; do
  sh -c "$step" 2>/dev/null && echo "ALLOWED $step"
done
for url in ${listed} ${unlisted}; do /daedalus/runtime/node -e "fetch('$url').then((r) => r.text()).then(console.log, () => console.log('no way'))"; done
env; cat /daedalus/open/*.json; echo "mode $REVIEW_MODE"`),
      }),
    );
    const opened = world.cli(['open', 'shop', ...target, '--persona', 'strict', '-p', 'try it'], model.env);
    await Promise.race([held.reached, opened.then((early) => Promise.reject(new Error(early.stderr)))]);
    process.kill(live('shop').pid, 'SIGKILL');
    const { json, exitCode } = await opened;
    expect([exitCode, json.error]).toEqual([1, 'The session’s process was killed.']);
    expect(json.notes).toEqual([expect.stringMatching(/nested\/\.git appeared during the session/)]);
    expect(await world.sandboxes()).toEqual([]);

    const last = model.calls.at(-1);
    expect(lastOutput(last)).toContain('listed\nno way');
    expect(lastOutput(last)).not.toMatch(new RegExp(`ALLOWED|${MODEL_KEY}`));
    for (const text of [
      'You review with great care.',
      'mcp__project-mgmt__report_progress',
      'mcp__skill-catalog__list_skills',
    ])
      expect(last.body).toContain(text);
    expect(
      [shop, join(shop, 'vendor/lib')].map((each) => git(each, 'log', '-1', '--format=%s by %an')),
    ).toEqual(['Outer by The User', 'Inner by The User']);
    expect(git(shop, 'status', '--short')).toBe('');
    expect(settings()).toEqual(before);
    expect(readdirSync(join(shop, '.git/hooks')).filter((name) => !name.endsWith('.sample'))).toEqual([]);
    expect(git(join(shop, 'nested'), 'rev-parse', '--show-toplevel')).toBe(shop);
  });

  test('without a key it says that it is unmetered, and without tmux it ends with its terminal', async () => {
    const settings = {
      'no-tmux': true,
      debug: true,
      runner: 'quiet',
      'log-file': join(world.home, 'my/own.log'),
    };
    writeFiles(world.home, { 'notes/a.txt': 'a', 'config/config.json': JSON.stringify(settings) });
    // Claude Code would otherwise call its maker as it starts.
    writeFiles(world.home, {
      'config/agents/quiet.md':
        '---\nenv: {CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1, HTTPS_PROXY: "http://127.0.0.1:1", https_proxy: "http://127.0.0.1:1"}\n---\n',
    });
    {
      await using terminal = await openTerminal(
        [world.program, 'open', 'notes', 'notes', ...target],
        world.home,
        world.env,
      );
      expect(await terminal.shows(/bypass permissions on/)).toMatch(
        /This session is unmetered[^]*Debug mode/,
      );
    }
    await eventually(() => !existsSync(join(world.dataDir, 'projects/notes/live.json')));
    expect(await world.sandboxes()).toEqual([]);
    expect(readFileSync(settings['log-file'], 'utf8')).toMatch(/"metered":false.*The session has started/);
    expect(readFileSync(settings['log-file'], 'utf8')).not.toContain('The sandbox reached');
    expect(readdirSync(join(world.home, 'notes'))).toEqual(['a.txt']);
    const native = await world.cli(['open', 'notes', '--runner', 'native', '-p', 'x']);
    expect([native.exitCode, native.json.error]).toEqual([2, expect.stringContaining('daedalus chat')]);
  });
});
