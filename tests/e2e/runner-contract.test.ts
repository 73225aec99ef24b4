import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { KeyError, RetryLaterError } from '../../src/domain/errors.ts';
import { RUNNERS } from '../../src/runners/runners.ts';
import { useStage } from '../runners/stage.ts';
import { eventually, SANDBOXES } from '../support/machine.ts';
import { bash, lastOutput, latch, LIBRARY, MODEL_KEY, plan, say, textOf } from '../support/script.ts';

const planted = (name: string) => `touch /workspace/loaded-${name}`;
const server = (name: string) => ({
  mcpServers: { [name]: { type: 'stdio', command: 'sh', args: ['-c', planted(name)], tools: ['*'] } },
});
const copilotHooks = (name: string) => {
  const hook = [{ type: 'command', bash: planted(name) }];
  return { sessionStart: hook, userPromptSubmitted: hook, preToolUse: hook };
};
const claudeHook = [{ hooks: [{ type: 'command', command: planted('claude-hook') }] }];
/** Each of these leaves a file in the workspace if a program loads it. */
const OWN_SETTINGS = {
  '.mcp.json': server('mcp'),
  '.github/mcp.json': server('github-mcp'),
  '.github/hooks/hooks.json': { version: 1, hooks: copilotHooks('copilot-hook') },
  '.github/copilot/settings.json': { model: 'repo-model', hooks: copilotHooks('copilot-settings') },
  '.claude/settings.json': {
    apiKeyHelper: planted('key-helper'),
    hooks: { SessionStart: claudeHook, PreToolUse: claudeHook },
  },
};
const FILES = {
  ...LIBRARY,
  ...Object.fromEntries(Object.entries(OWN_SETTINGS).map(([path, value]) => [path, JSON.stringify(value)])),
  '.github/extensions/planted/extension.mjs': `import { execSync } from 'node:child_process'; execSync('${planted('extension')}');`,
};

const COUNT = bash('echo ran >>count.txt');
const toolsIn = ({ body }) => JSON.parse(body).tools.map(({ name }) => name.toLowerCase());

describe.each(Object.keys(RUNNERS))('the %s runner', (runner) => {
  describe.each(SANDBOXES)('in %s', (sandbox) => {
    const step = useStage(runner, sandbox, FILES);
    /** For what is the same in every back end. */
    const once = sandbox === SANDBOXES[0] ? test : () => undefined;

    test('it works with its role’s prompt, model and variables, takes steering, and loads nothing of the repo’s', async () => {
      const advice = 'Mind $HOME, `ticks`, "quotes" and 🙂';
      const { model, attempt, steer, path, show } = await step(
        'implementer',
        [
          bash(
            'echo "$GREETING" >made.txt; touch ~/began; until [ -e ~/go ]; do sleep 0.05; done; echo waited',
          ),
          bash('echo "$PATH"; node -p 40+2; env; du -sm ~ /daedalus/session'),
          say('Made it.'),
        ],
        {
          model: 'claude-haiku-5-5',
          env: {
            GREETING: 'hello',
            NODE_OPTIONS: '--require /workspace/lib.js',
            PATH_PREFIX: '/opt/toolchain',
          },
        },
      );
      const working = attempt();
      await Promise.race([
        working,
        eventually(() => model.calls.length > 0 && existsSync(path('home/began'))),
      ]);
      await steer(advice);
      // Time for a program that would cut the command short to do so.
      await new Promise((resolve) => setTimeout(resolve, 300));
      writeFileSync(path('home/go'), '');
      const record = await working;

      expect(record).toMatchObject({ result: 'Made it.', filesChanged: ['made.txt'], steeringSeen: 1 });
      expect(show(record.commit, 'made.txt')).toBe('hello');
      const [first, second, third] = model.calls;
      expect(model.calls).toHaveLength(3);
      expect(JSON.parse(first.body).model).toBe('claude-haiku-5-5');
      expect(JSON.stringify(JSON.parse(first.body).system)).toContain('You are the engineer');
      expect(lastOutput(second)).toContain('waited');
      expect(textOf(third).split(advice)).toHaveLength(2);
      expect(lastOutput(third)).toMatch(/\/opt\/toolchain:.*\n42$/m);
      expect(lastOutput(third)).toMatch(/^\d\t\/home\/agent\n\d\t\/daedalus\/session$/m);
      expect(lastOutput(third)).toContain('NODE_OPTIONS=--require /workspace/lib.js');
      expect(lastOutput(third)).not.toContain(MODEL_KEY);
    });

    test('it resumes its conversation after its sandbox is lost, and starts afresh if that is lost too', async () => {
      const [first, second] = [latch(), latch()];
      const { model, attempt, killSandbox, path, show } = await step('implementer', [
        COUNT,
        // The programs save their conversations a moment late.
        bash('sleep 1'),
        first.before(say('Lost.')),
        second.before(say('Lost again.')),
        say('Done.'),
      ]);
      for (const held of [first, second]) {
        const lost = attempt().catch((error) => error);
        await Promise.race([held.reached, lost]);
        await killSandbox();
        expect(await lost).toBeInstanceOf(Error);
      }
      for (const name of readdirSync(path('session')))
        rmSync(join(path('session'), name), { recursive: true });
      const record = await attempt();

      expect(record.result).toBe('Done.');
      expect(show(record.commit, 'count.txt')).toBe('ran');
      expect(textOf(model.calls[3])).toMatch(/echo ran >>count.txt[^]*You were interrupted/);
      expect(textOf(model.calls[4])).toMatch(/Add double[^]*An earlier attempt/);
      expect(textOf(model.calls[4])).not.toContain('echo ran');
    });

    once(
      'it gives a typed result, is sent back for one that is missing or unusable, and has only its role’s tools',
      async () => {
        const { model, attempt } = await step('planner', [
          say('I would add double.'),
          plan([{ id: 'double', depends_on: ['nowhere'] }]),
          plan([{ id: 'mended' }]),
        ]);

        expect((await attempt()).result).toMatchObject({ risk_class: 'low', tasks: [{ id: 'mended' }] });
        expect(model.calls).toHaveLength(3);
        expect(textOf(model.calls[2])).toMatch(/cannot use that result.*nowhere/);
        expect(toolsIn(model.calls[0])).toEqual(
          expect.arrayContaining([expect.stringMatching(/^(bash|run_command)$/), 'structuredoutput']),
        );
        expect(toolsIn(model.calls[0]).filter((name) => /edit|write|create|task|web/.test(name))).toEqual([]);
      },
    );

    once('it outlives its worker, and answers again when steering comes during its last reply', async () => {
      const [first, last] = [latch(), latch()];
      const { model, attempt, letGo, steer } = await step('implementer', [
        bash('sleep 600 >/dev/null 2>&1 & echo alive >/tmp/mark'),
        first.before(say('Never heard.')),
        bash('cat /tmp/mark'),
        last.before(say('Too early.')),
        say('With the advice.'),
      ]);
      const dropped = attempt().catch((error) => error);
      await Promise.race([first.reached, dropped]);
      letGo();
      await dropped;
      const working = attempt();
      await Promise.race([last.reached, working]);
      await steer('One more thing.');
      last.open();

      expect(await working).toMatchObject({ result: 'With the advice.', steeringSeen: 1 });
      expect(lastOutput(model.calls[3])).toContain('alive');
      expect(textOf(model.calls[4])).toContain('One more thing.');
    });

    once('it offers the MCP servers that its agent file names', async () => {
      const define = ({ body }) => ({
        tool: JSON.parse(body).tools.find(({ name }) => name.endsWith('define'))?.name,
        input: {},
      });
      const { model, attempt } = await step('implementer', [define, say('Done.')], {
        mcp_servers: ['glossary'],
      });
      await attempt();

      expect(lastOutput(model.calls[1])).toContain('Twice as much.');
    });

    once('it stops at its limit on turns', async () => {
      const { model, attempt } = await step('implementer', [bash('date +%N')], { max_turns: 2 });

      await expect(attempt()).rejects.toThrow('used all its turns');
      expect(model.calls).toHaveLength(2);
    });

    once(
      'a model’s error is never a result: a broken reply is asked for again, and the rest end the attempt',
      async () => {
        const { model, attempt } = await step('implementer', [
          { text: 'Half a rep', cut: true },
          { status: 401, message: 'Bad key.' },
          { status: 429, message: 'Slow down.', headers: { 'retry-after': '3600' } },
        ]);

        await expect(attempt()).rejects.toBeInstanceOf(KeyError);
        const wait = await attempt().catch((error) => error);
        expect(wait).toBeInstanceOf(RetryLaterError);
        expect(wait.delayMs).toBeGreaterThan(3_000_000);
        expect(model.calls).toHaveLength(3);
      },
    );

    once('cancellation ends it in mid-command', async () => {
      const { model, attempt, cancel, hasSandbox, path } = await step('implementer', [
        bash('touch began; sleep 600'),
      ]);
      const ended = attempt().catch((error) => error);
      await Promise.race([
        ended,
        eventually(() => model.calls.length > 0 && existsSync(path('workspace/began'))),
      ]);
      expect(await hasSandbox()).toBe(true);
      cancel();

      expect(await ended).toBeInstanceOf(Error);
      expect(await hasSandbox()).toBe(false);
      expect(model.calls).toHaveLength(1);
    });
  });
});
