import { existsSync, lstatSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { format } from 'prettier';
import { getSetting, listSettings, setSetting } from '../../src/client/memory-config.ts';
import { hydrateProject, initProject } from '../../src/client/memory-setup.ts';
import { readSettingsFile } from '../../src/config/read-settings.ts';
import { splitFrontMatter } from '../../src/domain/front-matter.ts';
import { mergeSection } from '../../src/memory/hydrate/claude-md.ts';
import { sealOf } from '../../src/memory/hydrate/seal.ts';
import { readSettings } from '../../src/memory/settings.ts';
import { at, checkout, PLAN } from './checkout.ts';

const SETTINGS = '.claude/settings.json';
const TEMPLATE = '.daedalus/agents/templates/claude-section.md';
const slot = (name, text = '') =>
  `<!-- DAEDALUS_LOCAL ${name} -->\n${text && `${text}\n`}<!-- /DAEDALUS_LOCAL -->`;
const commands = (repo, event) =>
  repo.json(SETTINGS).hooks[event]?.flatMap(({ hooks }) => hooks.map(({ command }) => command));

test("init keeps the user's files, and a second run changes nothing", async () => {
  const own = {
    model: 'opus',
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'echo hi' }] }] },
    permissions: { ask: ['Bash(rm:*)'], deny: ['WebFetch'] },
  };
  const repo = checkout({
    'CLAUDE.md': '\ufeff# Ours\r\n\r\nUse tabs. $& {{USER_NAME}}\r\n',
    '.gitignore': 'dist\n.daedalus/',
    [SETTINGS]: own,
  });
  await initProject(repo.project, { edicts: true });

  expect(repo.read('CLAUDE.md')).toMatch(
    /^\ufeff# Ours\r\n\r\nUse tabs\. \$& \{\{USER_NAME\}\}\r\n\r\n<!-- DAEDALUS_BEGIN -->\r\n/,
  );
  expect(repo.read('CLAUDE.md')).toContain('### Edicts');
  expect(repo.read('.gitignore')).toMatch(/^dist\n\.daedalus\/\n/);
  expect(repo.json(SETTINGS)).toMatchObject({
    model: 'opus',
    permissions: {
      ask: ['Bash(rm:*)', 'Bash(daedalus board post:*)', 'Bash(daedalus edict resolve-dissent:*)'],
      deny: ['WebFetch'],
    },
  });
  expect(commands(repo, 'SessionStart')).toEqual([
    'echo hi',
    'daedalus hook session-start',
    'daedalus hook board',
  ]);
  expect(readdirSync(join(repo.root, '.claude/skills'))).toEqual([
    'ariadne',
    'board',
    'exhale',
    'inhale',
    'mind-palace',
    'reconstruct',
  ]);
  expect(splitFrontMatter(repo.read('.claude/agents/theseus.md')).fields).toEqual({
    name: 'theseus',
    description: expect.any(String),
    tools: expect.stringMatching(/^\w+, \w/),
  });
  expect(existsSync(join(repo.root, 'docs/edicts/README.md'))).toBe(true);

  const before = repo.snapshot();
  expect((await initProject(repo.project, { edicts: true })).changes).toEqual([]);
  expect((await hydrateProject(repo.project)).changes).toEqual([]);
  expect(repo.snapshot()).toEqual(before);
  expect(await repo.findings()).toEqual([]);

  const shared = ['agents/qa.md', 'gameplans/web.json', 'memory/tasks.md'].map((path) => `.daedalus/${path}`);
  const local = ['gameplans/web.pending.json', 'roadmap/pending.json', 'board/state.json'].map(
    (path) => `.daedalus/${path}`,
  );
  repo.write(Object.fromEntries([...shared, ...local].map((path) => [path, '{}'])));
  repo.commit();
  const state = ['checkpoint', 'lessons', 'questions', 'worklog'].map(
    (name) => `.daedalus/memory/${name}.md`,
  );
  expect(repo.git('ls-files', '.daedalus').split('\n')).toEqual([...shared, ...state, PLAN].sort());
});

test('a project that commits its .daedalus/ goes on doing so', async () => {
  const repo = checkout({ '.daedalus/decisions.md': 'Ours' });
  repo.commit();
  await initProject(repo.project, { hooks: false });
  repo.commit();
  const tracked = repo.git('ls-files', '.daedalus');
  expect(tracked).toContain('session-summaries.md');
  expect(tracked).not.toMatch(/config\.json|sharing\.md/);
  expect(repo.read('.daedalus/decisions.md')).toBe('Ours');
  await hydrateProject(repo.project);
  expect(repo.json(SETTINGS).hooks).toBeUndefined();
});

test('settings decide the section and the hooks, and a dry run only shows that', async () => {
  const repo = checkout();
  await initProject(repo.project);
  expect(repo.read('CLAUDE.md')).toMatch(/--author="Daedalus <[^]*offer to squash/);
  const values = {
    'user.name': 'Name $& <!-- DAEDALUS_END -->',
    'git.authorship': 'User',
    'sections.squash': 'no',
    'hooks.board': 'false',
    'hooks.capture': 'true',
  };
  for (const [key, value] of Object.entries(values)) await setSetting(repo.project, key, value, 'project');

  const before = repo.snapshot();
  const { changes } = await hydrateProject(repo.project, { dryRun: true });
  expect(changes.map(({ path }) => path)).toEqual([SETTINGS, 'CLAUDE.md']);
  expect(changes[1].diff).toContain('+### Working with Name $&');
  expect(repo.snapshot()).toEqual(before);

  await hydrateProject(repo.project);
  expect(repo.read('CLAUDE.md')).toContain('`- Daedalus`');
  expect(repo.read('CLAUDE.md')).not.toMatch(/--author|squash|DAEDALUS_IF|\{\{/);
  expect(commands(repo, 'PostToolUse')).toEqual(['daedalus hook capture']);
  expect(commands(repo, 'UserPromptSubmit')).toBeUndefined();
  expect((await hydrateProject(repo.project)).changes).toEqual([]);
});

test('slots survive; a slot that is gone, and text typed outside the slots, move to the end', async () => {
  const repo = checkout({ [TEMPLATE]: `Hello.\n\n${slot('git')}\n\n${slot('old')}\n\n${slot('end')}` });
  await initProject(repo.project);
  const edited = repo
    .read('CLAUDE.md')
    .replace(slot('git'), slot('git', 'Sign {{X}} off.'))
    .replace(slot('old'), slot('old', 'Keep me.'))
    .replace('Hello.', 'Hello.\nNever deploy on Fridays.');
  repo.write({ 'CLAUDE.md': `${edited}\nBelow.\n`, [TEMPLATE]: `Hello.\n\n${slot('git')}` });
  await hydrateProject(repo.project);
  expect(repo.read('CLAUDE.md')).toContain(
    `Hello.\n\n${slot('git', 'Sign {{X}} off.')}\n\n${slot('end', 'Keep me.\n\nNever deploy on Fridays.')}\n\n<!-- DAEDALUS_END -->\n\nBelow.\n`,
  );

  repo.write({ [TEMPLATE]: 'Goodbye.' });
  await hydrateProject(repo.project);
  expect(repo.read('CLAUDE.md')).not.toContain('Hello.');
  expect(repo.read('CLAUDE.md')).toContain('Fridays.\n\nSign {{X}} off.');
  expect((await hydrateProject(repo.project)).changes).toEqual([]);
});

test("a formatter's changes are no edit, and a typed block of code moves whole", async () => {
  const repo = checkout();
  await initProject(repo.project);
  const written = repo.read('CLAUDE.md');
  repo.write({ 'CLAUDE.md': await format(written, { parser: 'markdown' }) });
  expect((await hydrateProject(repo.project)).changes).toEqual([]);
  const block = '```sh\nmake check\n```';
  repo.write({ 'CLAUDE.md': written.replace('### Git\n', `### Git\n${block}\n`) });
  await hydrateProject(repo.project);
  expect(repo.read('CLAUDE.md')).toBe(written.replace(slot('end'), slot('end', block)));
});

test('a section that another template wrote is saved before it is replaced', async () => {
  const example = '```\n<!-- DAEDALUS_BEGIN -->\n```\n';
  const old = `${example}<!-- DAEDALUS_BEGIN -->\nOlder words.\n${slot('breath', 'Push first.')}\n<!-- DAEDALUS_END -->\n`;
  const repo = checkout({ 'AGENTS.md': old });
  symlinkSync('AGENTS.md', join(repo.root, 'CLAUDE.md'));
  const { note } = (await initProject(repo.project)).changes.at(-1);
  expect(repo.read(/\.daedalus\S+/.exec(note)[0])).toBe(old);
  expect(repo.read('AGENTS.md').startsWith(example)).toBe(true);
  expect(repo.read('AGENTS.md')).toContain(slot('breath', 'Push first.'));
  expect(lstatSync(join(repo.root, 'CLAUDE.md')).isSymbolicLink()).toBe(true);
});

test('whatever people write around the section and in its slots stays, and merging settles at once', () => {
  const prose = fc
    .array(fc.constantFrom('word', '$1', '\n', '\n\n\n', '```\n', '# ', '<!-- x -->', ' ', 'é'), {
      maxLength: 8,
    })
    .map((parts) => parts.join(''));
  const text = `Rules.\n\n\`\`\`sh\nls\n\`\`\`\n\n${slot('git')}`;
  const section = { text, everyBranch: text };
  fc.assert(
    fc.property(prose, prose, prose, (above, inside, below) => {
      const first = mergeSection(above, section).text;
      const edited = first.replace(slot('git'), () => slot('git', inside)) + below;
      const upgraded = { text: `New. ${text}`, everyBranch: `New. ${text}` };
      const merged = mergeSection(edited, upgraded).text;
      expect(merged.startsWith(above.trim() && above) && merged.endsWith(below)).toBe(true);
      expect(merged).toContain(inside.trim());
      expect(merged.match(/DAEDALUS_BEGIN/g)).toHaveLength(1);
      expect(mergeSection(merged, upgraded).text).toBe(merged);
    }),
    { seed: 7, numRuns: 500 },
  );
});

test.each([
  [
    TEMPLATE,
    '<!-- DAEDALUS_IF sections.sqash -->x<!-- /DAEDALUS_IF -->',
    '"sections.sqash", which is not a setting',
  ],
  [TEMPLATE, '<!-- DAEDALUS_IF sections.squash -->x', 'leaves a DAEDALUS_IF open'],
  [TEMPLATE, '{{USER}}', 'uses {{USER}}'],
  ['CLAUDE.md', '<!-- DAEDALUS_BEGIN -->\nMine', 'must have one'],
  [
    'CLAUDE.md',
    '<!-- DAEDALUS_BEGIN -->\n<!-- DAEDALUS_LOCAL git -->\nMine\n<!-- DAEDALUS_END -->',
    'no <!-- /DAEDALUS_LOCAL -->',
  ],
  [SETTINGS, '{ "model": "opus", }', 'not valid JSON'],
])('a wrong %s stops init before it writes anything', async (path, text, message) => {
  const repo = checkout({ [path]: text });
  const before = repo.snapshot();
  await expect(initProject(repo.project)).rejects.toThrow(message);
  expect(repo.snapshot()).toEqual(before);
});

test('an untouched copy is upgraded, and a changed one is replaced only on request, with its text saved', async () => {
  const [inhale, exhale] = ['inhale', 'exhale'].map((name) => `.claude/skills/${name}/SKILL.md`);
  const repo = checkout({
    [inhale]: `Earlier.\n\n${sealOf('Earlier.')}\n`,
    [exhale]: `Earlier, and mine.\n\n${sealOf('Earlier.')}\n`,
  });
  const { changes } = await initProject(repo.project);
  expect(changes.filter(({ action }) => action !== 'create')).toMatchObject([
    { path: inhale, action: 'update' },
    { path: exhale, action: 'keep' },
  ]);
  expect(repo.read(exhale)).toContain('and mine');
  const [backup] = (await hydrateProject(repo.project, { force: true })).changes;
  expect(repo.read(backup.path)).toContain('and mine');
  expect(repo.read(exhale)).toContain('# Exhale');
});

test('init writes neither through a link that leaves the project nor into the home folder', async () => {
  const repo = checkout({ '../notes.md': 'Private' });
  symlinkSync('../notes.md', join(repo.root, 'CLAUDE.md'));
  await expect(initProject(repo.project)).rejects.toThrow('leads out of the project');
  expect(repo.read('../notes.md')).toBe('Private');
  await expect(initProject(at(repo.home, '.').project)).rejects.toThrow('your home folder');
});

test("a project's settings override the global ones, and both keep what they do not know", async () => {
  const global = '../.config/daedalus/config.json';
  const repo = checkout({ [global]: { theirs: [1], 'doctor.stale_commits': 4, 'auth-token': 'secret' } });
  const { project } = repo;
  expect(readSettings(project)).toMatchObject({
    'doctor.stale_commits': 4,
    'doctor.stale_task_days': 14,
    'edicts.enabled': false,
  });
  await setSetting(project, 'doctor.stale_commits', '5');
  await setSetting(project, 'no-tmux', 'true');
  expect(repo.json(global)).toEqual({
    theirs: [1],
    doctor: { stale_commits: 5 },
    'auth-token': 'secret',
    'no-tmux': true,
  });
  expect(readSettingsFile(join(repo.home, '.config/daedalus'))['no-tmux']).toBe(true);
  expect(await setSetting(project, 'doctor.stale_commits', '6', 'project')).toMatchObject({
    value: 6,
    source: 'project',
  });
  expect(repo.git('status', '--short')).toBe('?? .gitignore');
  expect(await setSetting(project, 'doctor.stale_commits', '', 'project')).toMatchObject({
    value: 5,
    source: 'global',
  });
  expect(JSON.stringify(listSettings(project))).not.toContain('secret');

  repo.write({ 'docs/edicts/README.md': '' });
  expect(getSetting(project, 'edicts.enabled')).toMatchObject({ value: true, source: 'default' });
  await expect(setSetting(project, 'user.nmae', 'x')).rejects.toThrow('Did you mean user.name?');
  await expect(setSetting(project, 'doctor.stale_commits', 'ten')).rejects.toThrow('must be a whole number');
  await expect(setSetting(project, 'data-dir', 'here')).rejects.toThrow('absolute path');
  await expect(setSetting(project, 'runner', 'native', 'project')).rejects.toThrow('Leave out --project');
});
