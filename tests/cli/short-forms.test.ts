import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { buildProgram } from '../../src/cli/program.ts';
import { expandShortForm } from '../../src/cli/short-forms.ts';
import { refusal, useMachine } from '../input/machine.ts';

const { path, write } = useMachine();
const program = buildProgram();
const environment = process.env;
const split = (line) => [...line.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
const expand = (line) => expandShortForm(program, split(line));

beforeEach(() => {
  const DAEDALUS_REPOS_FILE = write('repos.yaml', 'my-app: o/a\nstatus: o/s\ndebug: o/d\nrusn: o/r\n');
  process.env = { HOME: path(), DAEDALUS_REPOS_FILE };
});
afterEach(() => {
  process.env = environment;
});

test.each([
  ['', 'chat'],
  ['--no-color "add a test"', 'chat --no-color "add a test"'],
  ['修复登录', 'chat 修复登录'],
  ['my-app', 'open my-app'],
  ['rusn', 'open rusn'],
  ['app /path', 'open app /path'],
  ['.', 'open .'],
  ['blog .', 'open blog .'],
  ['my-app2 src', 'open my-app2 src'],
  ['--build --target godot app /path', 'open --build --target godot app /path'],
  ['--resume run my-app', 'open --resume run my-app'],
  ['-p "fix it" my-app', 'open -p "fix it" my-app'],
  ['--persona=list my-app', 'open --persona=list my-app'],
  ['user/repo', 'open user/repo'],
  ['https://git.test/user/repo', 'open https://git.test/user/repo'],
  ['git@git.test:user/repo.git', 'open git@git.test:user/repo.git'],
  ['--build', 'build'],
  ['--build --target godot', 'build --target godot'],
  ['--json list', 'repos list --json'],
  ['--force prune', 'repos prune --force'],
  ['remove a b', 'repos remove a b'],
  ['config my-app', 'repos set my-app'],
  ['config other --set target=godot', 'repos set other --set target=godot'],
  ['config --unset=dind my-app', 'repos set --unset=dind my-app'],
  ['config user.name', 'config user.name'],
  ['config debug true', 'config debug true'],
  ['status', 'status'],
  ['--env-file list runs', 'runs --env-file list'],
  ['run -- --build', 'run -- --build'],
  ['help run', 'help run'],
  ['--version', '--version'],
])('daedalus %s', async (line, full) => {
  expect(await expand(line)).toEqual(split(full));
});

test.each([
  ['stauts', 'Did you mean status?'],
  ['rnu "add a test"', 'Did you mean run?'],
  ['lsit', 'Did you mean list?'],
  ['my-ap', 'Did you mean my-app?'],
  ['--build my-ap', 'Did you mean my-app?'],
  ['opne src', 'Did you mean open?'],
  ['rename a b', 'Did you mean repos rename?'],
  ['repos lst', 'Did you mean list?'],
  ['personas craete x', 'Did you mean create?'],
  ['fix the tests', 'Put a task in quotes'],
  ['me:hunter2@', 'That is no command'],
])('daedalus %s starts nothing', async (line, message) => {
  expect(await refusal(() => expand(line))).toContain(message);
});

test('a command does not depend on the registry', async () => {
  write('repos.yaml', '[not: valid');
  expect([await expand('status'), await expand('config debug')]).toEqual([['status'], ['config', 'debug']]);
});
