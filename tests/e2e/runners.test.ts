import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { useStage } from '../runners/stage.ts';
import { AWS, startClouds, SUBJECT_TOKEN } from '../support/cloud-stand-in.ts';
import { bash, DOUBLE, lastOutput, LIBRARY, say, write } from '../support/script.ts';
import { SANDBOXES, useWorld, writeFiles } from '../support/world.ts';

const world = useWorld();
const CHEAP_WORKERS = {
  runner: 'copilot',
  agents: {
    implementer: { model: 'claude-haiku-5-5' },
    reviewer: { runner: 'claude', model: 'claude-opus-5-6' },
  },
};

test('cheap workers on Copilot and a strong judge on Claude Code deliver through Bedrock', async () => {
  const script = { implementer: [bash('env'), write(DOUBLE), say('Done.')] };
  const { repo, model, cli, run } = await world.scenario(script, LIBRARY, CHEAP_WORKERS);
  const clouds = await startClouds(model.env.ANTHROPIC_BASE_URL);
  const env = { ...clouds.bedrockEnv, ...AWS };
  try {
    const { json: status, stderr } = await run([], env);
    expect({ ...status, stderr }).toMatchObject({ phase: 'done' });
    expect(status.cost_usd).toBeGreaterThan(0);
    expect(repo.show(status.branch, 'lib.js')).toBe(DOUBLE['lib.js']);

    // Only Claude Code sends this header.
    const cast = (role: string) => {
      const { path, headers } = clouds.requests.find(({ headers }) => headers['x-daedalus-role'] === role);
      return [path.split('/')[2], 'x-claude-code-session-id' in headers];
    };
    expect(cast('implementer')).toEqual(['eu.anthropic.claude-haiku-5-5', false]);
    expect(cast('reviewer')).toEqual(['eu.anthropic.claude-opus-5-6', true]);
    expect(clouds.requests).toHaveLength(model.calls.length);
    expect(lastOutput(model.of('implementer')[1])).toMatch(/^HOME=/m);
    const holders = await execa(
      'grep',
      ['-rlF', AWS.AWS_SECRET_ACCESS_KEY, world.dataDir, '--exclude-dir=secrets'],
      { reject: false },
    );
    expect(holders.stdout + model.calls.map(({ body }) => body).join()).not.toMatch(
      /^\/|dummy\/aws|dummy-aws/,
    );

    expect((await cli(['runners', 'show', 'claude', '--repo', repo.name], env)).json).toMatchObject({
      default: false,
      provider: 'Bedrock (eu-west-1), with the AWS login',
      roles: [{ role: 'reviewer', model: 'claude-opus-5-6' }],
    });
  } finally {
    clouds.close();
  }
});

test('the same worker then delivers through Vertex AI, once a refused login is mended', async () => {
  const { model, cli, start } = await world.scenario();
  const clouds = await startClouds(model.env.ANTHROPIC_BASE_URL);
  const login = {
    type: 'external_account',
    audience: 'daedalus',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${clouds.url}/token`,
    credential_source: { file: join(world.home, 'identity') },
  };
  writeFiles(world.home, {
    '.config/gcloud/application_default_credentials.json': JSON.stringify(login),
    identity: 'expired',
  });
  const check = async () =>
    (await cli(['check'], clouds.vertexEnv)).json.checks.find(({ name }) => name === 'model');
  try {
    const id = await start([], clouds.vertexEnv);
    expect((await world.settled(id)).blocked_reason).toMatch(/login failed[^]*gcloud login/);
    writeFiles(world.home, { identity: SUBJECT_TOKEN });
    expect(await check()).toMatchObject({
      state: 'ok',
      detail: 'Vertex AI (acme, global) accepts the Google login',
    });
    await cli(['resume', id], clouds.vertexEnv);

    expect((await world.settled(id)).phase).toBe('done');
    expect(clouds.requests.filter(({ path }) => path.endsWith(':streamRawPredict'))).toHaveLength(
      model.calls.length,
    );
  } finally {
    clouds.close();
  }
});

test('a subscription token alone starts no run on another runner', async () => {
  const { repo, model } = await world.scenario({}, LIBRARY, CHEAP_WORKERS);
  const env = {
    ANTHROPIC_BASE_URL: model.env.ANTHROPIC_BASE_URL,
    CLAUDE_CODE_OAUTH_TOKEN: 'dummy-subscription',
  };

  const { json, stderr } = await world.cli(['run', 'Add double', '--repo', repo.name], env);
  expect(stderr + JSON.stringify(json)).toContain('serves only the claude runner');
  expect(model.calls).toEqual([]);
  expect((await world.spawn(['runners'], env)).stdout).toMatch(
    /^claude .* ready +all\ncopilot .* no credentials/m,
  );
});

describe('with a subscription token', () => {
  const step = useStage('claude', SANDBOXES[0], LIBRARY, { CLAUDE_CODE_OAUTH_TOKEN: 'dummy-subscription' });

  test('Claude Code works, and never holds the token', async () => {
    const { model, attempt } = await step('implementer', [bash('env; cat /proc/*/environ'), say('Done.')]);
    await attempt();

    expect(model.calls[0].headers).toMatchObject({ authorization: 'Bearer dummy-subscription' });
    expect(model.calls[0].headers['x-api-key']).toBeUndefined();
    expect(lastOutput(model.calls[1])).toContain('HOME=');
    expect(model.calls[1].body).not.toContain('dummy-subscription');
  });
});
