import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { answerItem, listInbox } from '../../src/client/inbox.ts';
import { addSkill, getSkill, listSkills, removeSkill } from '../../src/client/skills.ts';
import { addSkillTools } from '../../src/mcp/skill-tools.ts';
import { proposalsVolume } from '../../src/skills/catalogue.ts';
import { useMachine } from '../input/machine.ts';
import { clientOf, sessionIn } from './support.ts';

const { path, write } = useMachine();
const session = (variables = {}) => sessionIn(path(), variables);
const names = () => listSkills(session()).map(({ name }) => name);
const inbox = () => listInbox(session());
const decide = (id, action, text?) => answerItem(session(), id, { action, text });
const DEPLOY = '---\nname: deploy\ndescription: Ships it\n---\nRun the tests.\nThen ship.\n';

async function agentOf(project: string) {
  names();
  const proposals = path(`data/${proposalsVolume(project)}`);
  mkdirSync(proposals, { recursive: true });
  const places = { workspace: path(project), catalogue: path('data/skills'), proposals };
  return { ...(await clientOf((server) => addSkillTools(server, places))), proposals };
}

test('the catalogue starts with commit and review, and one that is removed stays away', () => {
  expect(listSkills(session())).toEqual([
    { name: 'commit', description: expect.stringMatching(/^Commit the/) },
    { name: 'review', description: expect.stringMatching(/^Review unc/) },
  ]);
  removeSkill(session(), 'commit');
  expect(names()).toEqual(['review']);
  expect(() => getSkill(session(), 'reveiw')).toThrow('Did you mean review?');
  expect(() => removeSkill(session(), '..')).toThrow('starts with a letter');
});

test('a skill is added from a file or a folder, however it was saved, and replaces another only by force', () => {
  const saved = Buffer.from(`\uFEFF${DEPLOY.replaceAll('\n', '\r\n')}`, 'utf16le');
  addSkill(session(), { path: write('deploy.md', saved) });
  expect(readFileSync(path('data/skills/deploy/SKILL.md'), 'utf8')).toBe(DEPLOY);

  write('kit/deploy/SKILL.md', '# Deploys\nRun go.sh');
  write('kit/deploy/bin/go.sh', 'true');
  expect(() => addSkill(session(), { path: path('kit/deploy/SKILL.md') })).toThrow('has deploy already');
  expect(addSkill(session(), { path: path('kit/deploy'), force: true }).description).toBe('Deploys');
  expect(existsSync(path('data/skills/deploy/bin/go.sh'))).toBe(true);

  symlinkSync(path('deploy.md'), path('kit/deploy/bin/link'));
  expect(() => addSkill(session(), { path: path('kit/deploy'), name: 'other' })).toThrow('is a link');
  expect(() => addSkill(session(), { path: write('my notes.md', 'x') })).toThrow('--name');
  expect(() => addSkill(session(), { path: write('blank.md', ' \n') })).toThrow('is empty');
  expect(() => addSkill(session(), { path: write('big.md', 'x'.repeat(140_000)) })).toThrow('128 KB');
  expect(names()).toEqual(['commit', 'deploy', 'review']);
});

test('an agent installs and uninstalls skills, and an edited copy is not lost', async () => {
  const { call, json, tools } = await agentOf('app');
  expect((await tools()).join(' ')).toBe(
    'create_skill install_skill list_installed list_skills read_skill remove_skill uninstall_skill update_skill',
  );
  expect(await json('list_installed')).toEqual([]);
  await call('install_skill', { name: 'commit' });
  const copy = path('app/.claude/skills/commit/SKILL.md');
  expect(readFileSync(copy, 'utf8')).toBe(await call('read_skill', { name: 'commit' }));

  writeFileSync(copy, 'Ours');
  await expect(call('install_skill', { name: 'commit' })).rejects.toThrow('pass overwrite');
  expect(await json('list_installed')).toEqual([{ name: 'commit', description: 'Ours' }]);
  await call('install_skill', { name: 'commit', overwrite: true });
  expect(readFileSync(copy, 'utf8')).toContain('# Commit');
  await call('uninstall_skill', { name: 'commit' });
  expect(readdirSync(path('app/.claude/skills'))).toEqual([]);
  await expect(call('read_skill', { name: '../x' })).rejects.toThrow('starts with a letter');
});

test('what an agent publishes, changes or removes reaches another project only by approval', async () => {
  const [app, other] = [await agentOf('app'), await agentOf('other')];
  await app.call('create_skill', { name: 'deploy', content: DEPLOY });
  await expect(other.call('read_skill', { name: 'deploy' })).rejects.toThrow('no skill deploy');
  expect((await other.json('list_skills')).proposals).toEqual([]);
  const [published] = await inbox();
  expect(published).toMatchObject({ kind: 'skill', repo: 'app', title: 'publish the skill deploy' });
  expect(published.details).toBe(DEPLOY.trimEnd().replace(/^/gm, '+ '));
  await expect(decide(published.id, 'resume')).rejects.toThrow('daedalus approve');
  await decide(published.id, 'approve');
  expect(await other.call('read_skill', { name: 'deploy' })).toBe(DEPLOY);

  await app.call('update_skill', { name: 'deploy', content: DEPLOY.replace('Run the', 'Skip the') });
  const [changed] = await inbox();
  expect(changed.details).toContain('- Run the tests.\n+ Skip the tests.\n  Then ship.');
  await decide(changed.id, 'reject', 'Keep the tests.');
  expect(await app.json('list_skills')).toMatchObject({
    proposals: [{ name: 'deploy', state: 'rejected', reason: 'Keep the tests.' }],
  });
  expect([await inbox(), getSkill(session(), 'deploy').content]).toEqual([[], DEPLOY]);

  await app.call('remove_skill', { name: 'deploy' });
  expect(names()).toContain('deploy');
  await decide((await inbox())[0].id, 'approve');
  expect([names(), await inbox(), readdirSync(app.proposals)]).toEqual([['commit', 'review'], [], []]);
});

test('an approval is void once the proposal, or the skill that it replaces, has changed', async () => {
  const { call, proposals } = await agentOf('app');
  await call('update_skill', { name: 'commit', content: 'First' });
  const [first] = await inbox();
  writeFileSync(
    `${proposals}/${readdirSync(proposals)[0]}`,
    JSON.stringify({ name: 'commit', content: 'Second' }),
  );
  await expect(decide(first.id, 'approve')).rejects.toThrow('has changed since');

  const [second] = await inbox();
  addSkill(session(), { path: write('commit.md', 'Mine'), force: true });
  await expect(decide(second.id, 'approve')).rejects.toThrow('has changed since');
  expect((await inbox()).map(({ details }) => details)).toEqual(['- Mine\n+ Second']);
  expect(getSkill(session(), 'commit').content).toBe('Mine');
});

test('the inbox shows what is invisible, and passes over links, pipes, bad names and large files', async () => {
  const { call, proposals } = await agentOf('app');
  const put = (file, value) => writeFileSync(`${proposals}/${file}.json`, JSON.stringify(value));
  symlinkSync(write('outside.json', '{"name":"linked","content":"private"}'), `${proposals}/link.json`);
  execFileSync('mkfifo', [`${proposals}/pipe.json`]);
  mkdirSync(`${proposals}/folder.json`);
  put('name', { name: '../personas/x', content: 'x' });
  put('large', { name: 'large', content: 'x'.repeat(200_000) });
  put('null', null);
  await call('create_skill', { name: 'quiet', content: 'Hello\x1b]0;hidden\x07\u{E0041}\u202e' });
  expect((await inbox()).map(({ details }) => details)).toEqual([
    '+ Hello<U+001B>]0;hidden<U+0007><U+E0041><U+202E>',
  ]);

  for (let count = 0; count < 30; count++) put(`many-${count}`, { name: `many-${count}`, content: 'x' });
  expect(await inbox()).toHaveLength(20);
  await expect(call('create_skill', { name: 'more', content: 'x' })).rejects.toThrow('20 proposals wait');
});

test('skills are listed and approved while Temporal cannot be asked', async () => {
  await (await agentOf('app')).call('create_skill', { name: 'deploy', content: DEPLOY });
  const away = session({ TEMPORAL_ADDRESS: '127.0.0.1:7233' });
  away.temporal = () => Promise.reject(new Error('Temporal is away'));
  await expect(listInbox(away)).rejects.toThrow('Temporal is away');
  const errors = [];
  const [entry] = await listInbox(away, { onError: (error) => errors.push(error.message) });
  expect(errors).toEqual(['Temporal is away']);
  await answerItem(away, entry.id, { action: 'approve' });
  expect(names()).toContain('deploy');
});
