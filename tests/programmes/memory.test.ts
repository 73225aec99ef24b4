import { existsSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Session } from '../../src/client/session.ts';
import { refreshRunSecrets, secretsFolder } from '../../src/config/state-files.ts';
import { Cascade } from '../../src/domain/cascade.ts';
import { carryOver } from '../../src/domain/foreman-memory.ts';
import { FOREMAN_WORKFLOW, itemIdOf } from '../../src/domain/foreman.ts';
import { Graph } from '../../src/domain/programme.ts';
import { STATUS_MEMO } from '../../src/domain/protocol.ts';
import { KeySweeper } from '../../src/worker/key-sweeper.ts';

const home = mkdtempSync(join(tmpdir(), 'foreman-'));
afterAll(() => rmSync(home, { recursive: true }));

/** Names with their URLs. All the others depend on the first. */
function crewOf(urls: Record<string, string>) {
  const projects = Object.keys(urls);
  const deps = projects.slice(1).map((downstream) => ({ upstream: projects[0], downstream }));
  const templates = Object.values(urls).map((url) => ({ repo: { url }, settings: {} }));
  return { id: 'id', programme: { projects, deps }, templates };
}

/** The library has moved. Two are asked about, and the third is yet to be judged. */
function edited(urls: Record<string, string>) {
  const [before, after] = [crewOf({ lib: 'L', one: '1', two: '2', three: '3' }), crewOf(urls)];
  const memory = { members: {}, sights: { lib: 'sight' }, problems: { one: 'problem' } };
  const old = new Cascade(new Graph(before.programme), memory.members, 1);
  for (const tip of ['a', 'b']) old.see('lib', tip, 0);
  const items = ['one', 'two'].map((name) => {
    old.beginJudging(name, 'run', 0);
    return itemIdOf(before, name, Object.assign(old.of(name).work, { stage: 'asking' }));
  });
  carryOver(memory, before, after);
  return { after, items, memory, cascade: new Cascade(new Graph(after.programme), memory.members, 1) };
}

test('a rename loses no change and no question', () => {
  const { cascade, memory } = edited({ core: 'L', first: '1', two: '2', three: '3' });
  for (const name of ['first', 'two', 'three'])
    expect(cascade.outstanding(name).ranges).toEqual({ core: { from: 'a', to: 'b' } });
  expect([cascade.of('core').tip, cascade.of('first').work.stage]).toEqual(['b', 'asking']);
  expect([memory.sights, memory.problems]).toEqual([{ core: 'sight' }, { first: 'problem' }]);
});

test('a removed project leaves no problem behind, and its question’s id goes to no other', () => {
  const { cascade, memory, items, after } = edited({ lib: 'L', two: '2' });
  expect(memory.problems).toEqual({});
  expect(itemIdOf(after, 'two', cascade.of('two').work)).toBe(items[1]);
  expect(items[0]).not.toBe(items[1]);
});

test('nothing is pending or asked about a repo that its name no longer stands for', () => {
  const { cascade } = edited({ lib: 'another', one: '1', two: '2', three: '3' });
  expect([cascade.isIdle, cascade.of('lib').tip]).toEqual([true, undefined]);
});

test('the keys of a Foreman that has stopped are swept away, unless they were just left again', async () => {
  const { config } = Session.open({ env: { HOME: home } });
  const states = { aaaaaaaa: 'monitoring', bbbbbbbb: 'stopped', cccccccc: 'stopped' };
  const ids = Object.keys(states);
  const workflow = {
    list: () =>
      ids.map((id) => ({ type: FOREMAN_WORKFLOW, workflowId: id, typedSearchAttributes: { get: () => id } })),
    getHandle: (id) => ({ describe: () => ({ memo: { [STATUS_MEMO]: { state: states[id] } } }) }),
  };
  const sweeper = new KeySweeper(config, { workflow }, { isEmptyFor: () => true });
  const fileOf = (id: string) => join(secretsFolder(config), `${id}.json`);
  for (const id of ids) await refreshRunSecrets(config, id, config.secrets);
  await sweeper.sweep();
  utimesSync(fileOf('cccccccc'), 1, 1);
  await sweeper.sweep();
  expect(ids.filter((id) => existsSync(fileOf(id)))).toEqual(['aaaaaaaa', 'cccccccc']);
});
