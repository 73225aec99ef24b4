import { type GivenAnswer, type OpenQuestion, QUESTION_PREFIX } from '../domain/schedule.ts';
import { clip, oneLine } from '../domain/text.ts';
import { digest } from '../util/digest.ts';
import {
  addedLines,
  joinEntries,
  editOutline,
  type Grammar,
  parseOutline,
  type Placed,
  placesIn,
  put,
  titleOf,
} from './outline.ts';

const LABEL = /^[ \t>]*(?:[-+*] )?[*_]*(?:your |my )?(?:answer|response|reply)[*_]*[ \t]*:[*_]*/im;

export const QUESTIONS: Grammar = {
  sections: {
    Open: /^(open|pending|unanswered|active|awaiting (answer|response))( questions)?$/,
    Resolved: /^(resolved|answered|closed|archived?)( questions)?$/,
  },
  sectionLevel: 1,
  end: LABEL,
};

const PLACEHOLDER = /^[_*([<]+[^\n]{0,40}\b(here|pending|awaiting|waiting)\b[^\n]{0,40}[_*)\]>]+$/i;
const KIND = /^[^\p{L}\p{N}]*((non.?)?blocking\b[\]*_]*\s*[:\]—-][*_\s]*)?/iu;
const BLOCKING =
  /🛑|^\W*blocking\b\W*[:\]—-]|[[(]blocking[\])]|^\W*(type|kind|priority|status)\W+blocking\b/imu;

export interface Question extends OpenQuestion, Pick<Placed, 'section'> {
  answer: string;
}

function answerIn(entry: string): string {
  const parts = entry.replace(/<!--[^]*?-->|^-{3,}\s*$/gm, '').split(new RegExp(LABEL, 'gim'));
  const given = parts.slice(1).map((part) => part.trim());
  return given
    .filter((part) => !PLACEHOLDER.test(part))
    .join('\n')
    .trim();
}

function isQuestion({ section, text }: Placed): boolean {
  return section in QUESTIONS.sections || LABEL.test(text);
}

/** `scope` tells one working branch's questions from another's. */
function questionOf(scope: string, key: string, { section, text }: Placed): Question {
  const asked = text.split(LABEL, 1)[0]!;
  return {
    id: QUESTION_PREFIX + digest(scope, key).slice(0, 8),
    title: oneLine(titleOf(text).replace(KIND, ''), 300),
    text: clip(asked.split('\n').slice(1).join('\n').trim(), 2000),
    blocking: BLOCKING.test(asked),
    section: section === 'Resolved' ? section : 'Open',
    answer: answerIn(text),
  };
}

export function questionsIn(text: string, scope = ''): Question[] {
  return [...placesIn(parseOutline(text, QUESTIONS))]
    .filter(([, placed]) => isQuestion(placed))
    .map(([key, placed]) => questionOf(scope, key, placed));
}

export function isWaiting({ section, answer }: Question): boolean {
  return section === 'Open' && !answer;
}

/** Only a person answers, so the label is taken off whatever the agent wrote. */
function unlabelled(text: string): string {
  return text
    .split('\n')
    .flatMap((line) =>
      LABEL.test(line) ? (answerIn(line) ? line.replace(LABEL, 'The agent’s view:') : []) : line,
    )
    .join('\n')
    .trimEnd();
}

/** An agent can add a question, add to one, and resolve one. With `hasRead`, the answered ones are resolved. */
export function acceptQuestions(before: string, written: string, hasRead: boolean): string {
  const now = placesIn(parseOutline(written, QUESTIONS));
  return editOutline(before, QUESTIONS, (outline) => {
    const old = placesIn(outline);
    for (const [key, was] of old) {
      if (!isQuestion(was) || was.section === 'Resolved') continue;
      const is = now.get(key);
      const added = unlabelled(addedLines(was.text, is?.text ?? ''));
      const isResolved = is?.section === 'Resolved' || (hasRead && answerIn(was.text) !== '');
      const text = joinEntries(was.text, `\n${added}`, '', LABEL);
      put(outline, was, { section: isResolved ? 'Resolved' : was.section, text });
    }
    for (const [key, { section, text }] of now) {
      if (old.has(key)) continue;
      const entry = unlabelled(text.startsWith('#') ? text : text.replace(/^\S+/, '###'));
      const isOpen = section !== 'Resolved';
      put(outline, undefined, {
        section: isOpen ? 'Open' : section,
        text: isOpen ? `${entry}\n\nAnswer:` : entry,
      });
    }
  });
}

/** Safe to repeat. An answer whose question has gone is kept under that question's title. */
export function withAnswer(text: string, scope: string, given: GivenAnswer): string {
  // Indented, no line of it can start an entry or a section.
  const answer = given.text.replaceAll('\n', '\n    ');
  return editOutline(text, QUESTIONS, (outline) => {
    const places = [...placesIn(outline)];
    const [, placed] = places.find((each) => questionOf(scope, ...each).id === given.id) ?? [];
    if (placed?.text.includes(`Answer: ${answer}`)) return;
    const asked = (placed?.text ?? `### ${given.title}`).replace(/\n+Answer:$/, '');
    const section = !placed || placed.section === 'Resolved' ? 'Open' : placed.section;
    put(outline, placed, { section, text: `${asked}\n\nAnswer: ${answer}` });
  });
}
