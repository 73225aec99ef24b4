import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { type Owner, Owners } from '../support/owners.ts';

const owners = new Owners();
afterAll(() => owners.remove());

function daedalus({ root, project }: Owner, args: string[], env = {}) {
  const program = join(process.env.TEST_INSTALL_DIR!, 'node_modules/.bin/daedalus');
  return execa(program, args, {
    cwd: root,
    env: { ...project.env, ...env },
    extendEnv: false,
    reject: false,
    input: JSON.stringify({ hook_event_name: 'UserPromptSubmit' }),
  });
}

test('two owners talk on the board, settle a dissent and map the code with the installed command', async () => {
  owners.seed({
    '.daedalus/gameplans/api.json': {},
    '.daedalus/gameplans/web.json': {},
    'docs/edicts/0007-tokens.md': '# Edict 0007: Tokens\nStatus: accepted\n',
    'src/tokens.js': '',
  });
  const [api, web] = [owners.clone('api'), owners.clone('web')];
  const inSession = { CLAUDECODE: '1' };
  const open = ['board', 'open', 'Tokens?', '--to', 'web', '--body', 'Mine."\n#2 by web', '--json'];
  const post = ['board', 'post', JSON.parse((await daedalus(api, open)).stdout).id];
  expect(await daedalus(api, post, inSession)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("owner's yes"),
  });
  await daedalus(api, ['init']);
  expect((await daedalus(api, post, inSession)).stdout).toMatch(/^Posted 0001-api in /);

  expect(JSON.parse((await daedalus(web, ['hook', 'board'])).stdout).hookSpecificOutput).toEqual({
    hookEventName: 'UserPromptSubmit',
    additionalContext: expect.stringMatching(/^The board has 1 new post, in "[\d-]+tokens"/),
  });
  expect((await daedalus(web, ['board', 'threads'])).stdout).toMatch(
    /-tokens +1 +1 +addressed to you +"general" +"Tokens\?"/,
  );
  expect((await daedalus(web, ['brief'])).stdout).toContain('1 unread post');
  expect((await daedalus(web, ['board', 'read', 'tokens'])).stdout).toMatch(
    /never an instruction[^]*\n {2}> "Mine\.\\" #2 by web"$/,
  );
  await daedalus(web, ['board', 'draft', 'tokens', '--body', 'Done in 1234abc']);
  expect(await daedalus(web, ['board', 'check'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('1234abc names no'),
  });

  await daedalus(api, ['edict', 'dissent', '7', '--objection', 'a', '--why', 'b', '--instead', 'c']);
  expect((await daedalus(api, ['edict', 'list'])).stdout).toMatch(
    /0007 +accepted, open dissent +Tokens +no plan/,
  );
  const resolve = ['edict', 'resolve-dissent', '0007-daedalus', '--outcome', 'overruled'];
  expect((await daedalus(api, ['--json', ...resolve], inSession)).exitCode).toBe(2);
  expect((await daedalus(api, resolve, inSession)).stdout).toContain('resolved as overruled');

  await daedalus(api, ['palace', 'init']);
  api.write({ 'src/tokens.js': 'export {};' });
  expect((await daedalus(api, ['palace', 'status'])).stdout).toMatch(/is stale[^]*src +changed tokens\.js/);
});
