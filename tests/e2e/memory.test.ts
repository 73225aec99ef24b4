import { dirname, join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { startScriptedModel } from '../../src/demo/scripted-model.ts';
import { checkout, PLAN } from '../memory/checkout.ts';
import { cleanEnv } from '../support/machine.ts';

const CLAUDE = resolve(`node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`);

test("a session of Claude Code starts from the brief, and its commit is proposed as the task's end", async () => {
  const repo = checkout();
  const bin = join(process.env.TEST_INSTALL_DIR, 'node_modules/.bin');
  const env = { ...cleanEnv(repo.home), PATH: `${bin}:${dirname(process.execPath)}:${process.env.PATH}` };
  const options = { cwd: repo.root, env, extendEnv: false, stdin: 'ignore' };
  const daedalus = (...args) => execa('daedalus', args, options);

  await daedalus('config', 'user.name', 'Test Owner');
  await daedalus('config', '--project', 'hooks.capture', 'true');
  await daedalus('init');
  await daedalus('gameplan', 'phase', 'add', 'p2', 'Tokens');
  await daedalus('gameplan', 'phase', 'activate', 'p2', '--goal', 'Replace the cookies');
  await Promise.all(['T1', 'T2', 'T3'].map((id) => daedalus('gameplan', 'task', 'add', id, `Part ${id}`)));
  await daedalus('gameplan', '-w', 'default', 'task', 'status', 'T1', 'in_progress');
  repo.commit('Plan');
  const plan = repo.read(PLAN);
  expect(JSON.parse(plan).activePhase.tasks).toHaveLength(3);

  const requests = [];
  const command =
    'git -c user.name=Test -c user.email=test@example.invalid commit --allow-empty -m "Finish T1"';
  using model = await startScriptedModel(({ body, turn }) => {
    requests.push(body);
    return turn === 0 ? { tool: 'Bash', input: { command } } : { text: 'Done.' };
  });
  await execa(CLAUDE, ['-p', 'Go on', '--allowedTools', 'Bash'], {
    ...options,
    env: {
      ...env,
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  });
  for (const text of [
    'Goal: Replace the cookies',
    'Next task: T1 Part T1',
    'Working with Test Owner',
    'theseus',
    "Pick up this project's work",
  ]) {
    expect(requests[0]).toContain(text);
  }
  expect(requests.at(-1)).toContain('now proposed as done (P1)');
  expect(repo.read(PLAN)).toBe(plan);

  await daedalus('gameplan', 'pending', 'apply', 'P1');
  expect((await daedalus('gameplan', 'show')).stdout).toContain(
    `Shipped in ${repo.git('rev-parse', '--short=10', 'HEAD')}`,
  );
  expect((await daedalus('doctor')).stdout).toBe('No findings.');
  repo.pile(10);
  const { exitCode, stdout } = await daedalus('doctor', '--json').catch((error) => error);
  expect([exitCode, JSON.parse(stdout).findings]).toMatchObject([1, [{ name: 'commits-after-gameplan' }]]);

  repo.write({
    '../own.env': 'DAEDALUS_CONFIG_DIR=own',
    '../own/config.json': { doctor: { stale_commits: 50 } },
  });
  expect((await daedalus('doctor', '--env-file', '../own.env')).stdout).toBe('No findings.');

  // A 2 would make Claude Code refuse the prompt.
  repo.write({ '.daedalus/config.json': '{' });
  await expect(daedalus('hook', 'board')).rejects.toMatchObject({ exitCode: 1 });
});
