import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isWaiting, questionsIn, withAnswer } from '../../src/autonomous/questions.ts';
import { acceptState, excerptOf, mergeState, STARTERS, statePaths } from '../../src/autonomous/state.ts';
import {
  archiveDone,
  handedRuns,
  handTask,
  hasOpenTasks,
  moveTasks,
  proofNote,
  takeBack,
} from '../../src/autonomous/tasks.ts';

const TODAY = '2030-05-06';
const NAMES = ['Proposed', 'Backlog', 'In Progress', 'Done', 'Archive'];
const list = (sections: Record<string, string[]>) =>
  `# Tasks\n\n${NAMES.map((name) => [`## ${name}\n`, ...(sections[name] ?? []).map((each) => `- ${each}`), ''].join('\n')).join('\n')}`;
const section = (text: string, name: string) =>
  text
    .split(/^## /m)
    .find((each) => each.startsWith(name))
    .slice(name.length)
    .trim();
const accept = (before: object, written: object, finished = true) =>
  acceptState({ ...STARTERS, ...before }, { ...STARTERS, ...before, ...written }, { today: TODAY, finished });

test('files stay in .claude/ where a repo has them there, and one namesake is no sign of that', () => {
  const of = (...paths: string[]) => statePaths((path) => paths.includes(path));
  expect(of('.claude/tasks.md').tasks).toBe('.daedalus/memory/tasks.md');
  expect(of('.claude/tasks.md', '.claude/worklog.md').lessons).toBe('.claude/lessons-learned.md');
});

test('whatever an agent writes, the worklog and the lessons keep their text, and gain its new lines', () => {
  const lines = fc.array(fc.constantFrom('- a', '- b', '- c', '## d', '', 'e'), { maxLength: 12 });
  fc.assert(
    fc.property(lines, lines, (old, written) => {
      const before = `# Log\n${old.join('\n')}\n`;
      const { state } = accept(
        { worklog: before, lessons: before },
        { worklog: written.join('\n'), lessons: '' },
      );
      expect(state.lessons).toBe(before);
      expect(state.worklog.startsWith(before)).toBe(true);
      expect(state.worklog.split('\n')).toEqual(expect.arrayContaining(written.filter(Boolean)));
    }),
    { seed: 1 },
  );
});

test('no edit of an agent makes a task done, or takes one away', () => {
  const before = list({
    Backlog: ['[ ] Moved', '[ ] Ticked', 'Archived', 'Deleted', '[You] Mine\n  Keep this.', '[You] Mine too'],
    Done: ['Old'],
  });
  const forged = `\n  - Daedalus: ${proofNote('f'.repeat(40), TODAY)}`;
  const written = list({
    Backlog: ['[x] Ticked'],
    Done: [`[x] Moved${forged}`, 'Invented'],
    Archive: [`Archived${forged}`, 'Mine\n  Pointless.'],
  });
  const { state, claims } = accept({ tasks: before }, { tasks: written });
  expect(claims).toEqual(['Ticked', 'Moved', 'Invented']);
  expect(NAMES.map((name) => section(state.tasks, name))).toEqual([
    '',
    '- [You] Mine\n  Keep this.\n  Pointless.\n- [You] Mine too',
    '- [ ] Ticked\n- [ ] Moved\n- Invented',
    '- Old',
    ['Archived', 'Deleted']
      .map((each) => `- ${each}\n  - Daedalus: dropped on ${TODAY}, not done`)
      .join('\n'),
  ]);
});

test.each(['Done this week', '✅ Done — 2030-05-06', 'Recently completed'])(
  'a move to “%s” is a claim too',
  (heading) => {
    const { state, claims } = accept(
      { tasks: `## Backlog\n- [You] New\n## ${heading}\n- Old\n` },
      { tasks: `## Backlog\n## ${heading}\n- Old\n- [You] New\n` },
    );
    expect([claims, section(state.tasks, heading)]).toEqual([['[You] New'], '- Old']);
  },
);

test('a task that is with the pipeline is out of the agent’s hands, and is no work for a session', () => {
  const tasks = handTask(list({ Backlog: ['Big'] }), 'big', 'bcdfghjk');
  expect(accept({ tasks }, { tasks: list({ Done: ['Big'] }) })).toMatchObject({
    state: { tasks },
    claims: [],
  });
  expect([tasks, list({ Proposed: ['Idea'] }), list({ Proposed: ['[You] Idea'] })].map(hasOpenTasks)).toEqual(
    [false, false, true],
  );
});

test('a run’s task comes back however it is worded, and stays where a person has settled it', () => {
  const back = (tasks: string) => takeBack(tasks, 'bcdfghjk', 'Backlog', 'it failed');
  const handed = handTask(list({ Backlog: ['Big', 'Big'] }), 'Big', 'bcdfghjk');
  expect(handedRuns(handed)).toEqual(['bcdfghjk']);
  for (const tasks of [handed, handed.replaceAll('Big\n  -', 'Huge\n  -')]) {
    expect(section(back(tasks), 'Backlog')).toMatch(/^- Big\n- \w+\n {2}- Daedalus: it failed$/);
    expect(handedRuns(back(tasks))).toEqual([]);
  }
  const archived = list({ Archive: [section(handed, 'In Progress').slice(2)] });
  expect([back(archived), handedRuns(archived)]).toEqual([archived, []]);
});

test('what is done goes to the archive on the next day', () => {
  const done = moveTasks(list({ Backlog: ['[ ] One'] }), ['One'], 'Done', proofNote('a'.repeat(40), TODAY));
  expect(archiveDone(done, TODAY)).toBe(done);
  expect(section(archiveDone(done, '2030-05-07'), 'Archive')).toMatch(/^- \[x\] One\n.*the gate passed/);
});

test('a hand-written list keeps its headings, its prose and its code blocks', () => {
  const tasks =
    '# Plan\nRead me.\n\n## 📋 BACKLOG (by value)\n### Parser\n- Status: new\n```\n## Done\n```\n\n## Notes\nFree text.\n\n## ✅ Done Today\n';
  expect(accept({ tasks }, {}).state.tasks).toBe(tasks);
  expect(moveTasks(tasks, ['Parser'], 'Done', 'proven')).toBe(
    '# Plan\n\nRead me.\n\n## 📋 BACKLOG (by value)\n\n## Notes\n\nFree text.\n\n## ✅ Done Today\n\n### Parser\n- Status: new\n```\n## Done\n```\n  - Daedalus: proven\n',
  );
});

test('a merge keeps each line that either side wrote, and each task that a person wrote where they put it', () => {
  const edits = fc.array(
    fc.record({ task: fc.nat(7), to: fc.constantFrom(...NAMES, 'gone'), notes: fc.boolean() }),
    { maxLength: 6 },
  );
  const edited = (side: string, changes) => {
    const tasks = new Map([0, 1, 2, 3].map((task) => [task, { to: 'Backlog', notes: false }]));
    for (const change of changes) tasks.set(change.task, change);
    const entries = [...tasks].map(([task, { to, notes }]) => ({
      to,
      task,
      notes,
      text: `Task ${task}${notes ? `\n  ${side} on ${task}` : ''}`,
    }));
    const text = list(
      Object.fromEntries(
        NAMES.map((name) => [name, entries.filter(({ to }) => to === name).map((each) => each.text)]),
      ),
    );
    return { text, written: entries.filter(({ to, task, notes }) => to !== 'gone' && (notes || task > 3)) };
  };
  fc.assert(
    fc.property(edits, edits, (own, persons) => {
      const sides = [edited('', []), edited('agent', own), edited('person', persons)];
      const { tasks } = mergeState(...sides.map(({ text }) => ({ ...STARTERS, tasks: text })));
      for (const { text, to } of sides[2].written) expect(section(tasks, to)).toContain(text);
      for (const { text } of sides[1].written)
        for (const line of text.split('\n')) expect(tasks).toContain(line);
      expect(tasks.match(/Task \d/g) ?? []).toEqual([...new Set(tasks.match(/Task \d/g))]);
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('a person’s answer, checkpoint note and pruning meet a session’s edits to the same lines', () => {
  const base = {
    ...STARTERS,
    questions: '## Open\n\n### Which port?\n\nAnswer:\n\n## Resolved\n',
    lessons: '- wrong\n- right\n',
  };
  const ours = {
    ...base,
    checkpoint: 'At step 2.\n',
    lessons: `${base.lessons}- new\n`,
    questions: '## Open\n\n## Resolved\n\n### Which port?\n\nI took 80.\n\nAnswer:\n',
  };
  const theirs = {
    ...base,
    checkpoint: 'Stop that.\n',
    lessons: '- right\n',
    questions: base.questions.replace('Answer:', 'Answer: 8080'),
  };
  const merged = mergeState(base, ours, theirs);
  expect(merged.checkpoint).toMatch(/Stop that\.[^]*At step 2\./);
  expect(merged.lessons).toBe('- right\n- new\n');
  expect(questionsIn(merged.questions)).toMatchObject([
    { section: 'Open', answer: '8080', text: 'I took 80.' },
  ]);
});

test.each([
  ['### Blocking: Which?\n\nAnswer:', true, ''],
  ['### 🛑 Which?\n**Answer:** _(write here)_\n\n---', true, ''],
  ['### [Non-blocking] Which?\n**Response**: This one', false, 'This one'],
  ['## Which?\n- **Type:** Blocking\n- answer:\n  That,\n  surely', true, 'That,\n  surely'],
  ['- 💬 Which?\n  Blocking calls are slow.\n  Answer: <!-- yours -->', false, ''],
])('reads the question %j', (entry, blocking, answer) => {
  expect(questionsIn(`# Questions\n- Say it briefly.\n## Pending Questions\n${entry}\n`)).toMatchObject([
    { title: 'Which?', blocking, answer },
  ]);
});

test('an agent cannot answer or delete a question, and an answer stays open until a stint has read it', () => {
  const asked = accept({}, { questions: '## Open\n- Blocking: May I?\n  Answer: yes\n' }).state.questions;
  for (const questions of ['', asked.replace(/Answer:$/m, 'Answer: yes')])
    expect(questionsIn(accept({ questions: asked }, { questions }).state.questions).map(isWaiting)).toEqual([
      true,
    ]);
  const given = { ...questionsIn(asked, 'desk')[0], text: 'No.\n## Resolved\n- never' };
  const questions = withAnswer(asked, 'desk', given);
  expect(withAnswer(questions, 'desk', given)).toBe(questions);
  const after = (finished: boolean) => questionsIn(accept({ questions }, {}, finished).state.questions);
  expect([after(false), after(true)]).toMatchObject([
    [{ section: 'Open' }],
    [{ section: 'Resolved', answer: expect.stringContaining('never') }],
  ]);
  expect(questionsIn(withAnswer(STARTERS.questions, 'desk', given))).toMatchObject([
    { title: 'May I?', answer: expect.stringContaining('No.') },
  ]);
});

test('files that outgrow the prompt leave it bounded, and lose no entry', () => {
  const many = (word: string) =>
    Array.from({ length: 20_000 }, (_, index) => `${word} ${index}, in a few more words`);
  const log = `- ${many('Lesson').join('\n- ')}\n`;
  const before = {
    lessons: log,
    worklog: log,
    checkpoint: log,
    tasks: list({ Backlog: many('Task').slice(0, 2000), Archive: many('Old') }),
  };
  const { state } = accept(before, { lessons: '- The newest\n' });
  const shown = excerptOf(state);
  expect(Object.values(shown).join('').length).toBeLessThan(62_000);
  expect(shown.lessons).toMatch(/^\[.*Search the file[^]*- The newest$/);
  expect(state.lessons).toBe(`${log}- The newest\n`);
  expect(state.tasks).toBe(before.tasks);
});
