import { messageOf } from '../../domain/errors.ts';
import { redact } from '../../domain/redact.ts';
import { maskSecrets } from '../../proof/secret-scan.ts';
import { readEdicts } from '../edicts/read.ts';
import { sameId } from '../fields.ts';
import { filesOf, type Project } from '../project.ts';
import { readWorkstreams } from '../workstreams.ts';
import { checkCitations, citationsIn, type Remarks } from './citations.ts';
import type { DraftContent } from './drafts.ts';
import { flatten, LIMITS, parseTopic, TOPIC_FORMS } from './format.ts';
import { findThread, type Thread } from './threads.ts';

/** What is wrong with a draft whatever the repository holds. */
export function formProblems({ thread, title, topic, body, cites, to }: DraftContent): string[] {
  const over = (what: string, text: string, limit: number): string | false =>
    text.length > limit &&
    `The ${what} has ${text.length} characters, and the limit is ${limit}. Shorten it.`;
  return [
    !flatten(body, LIMITS.body) && 'The body is empty. Write one.',
    over('body', body, LIMITS.body),
    !thread && !flatten(title, LIMITS.title) && 'The title is empty. Write one.',
    over('title', title, LIMITS.title),
    !thread &&
      !parseTopic(topic) &&
      `The topic must be ${TOPIC_FORMS}, where the glob has at most four wildcards.`,
    Math.max(cites.length, to.length) > LIMITS.list &&
      `A post has at most ${LIMITS.list} citations and ${LIMITS.list} addressees.`,
    [...cites, ...to].some((name) => name.length > LIMITS.name) &&
      `A citation or an addressee has at most ${LIMITS.name} characters.`,
  ].filter((problem) => problem !== false);
}

export interface Surroundings {
  project: Project;
  /** The one that would post. */
  workstream: string;
  threads: Thread[];
  shared: boolean;
}

export async function checkDraft(
  draft: DraftContent,
  { project, workstream, threads, shared }: Surroundings,
): Promise<Remarks> {
  const malformed = formProblems(draft);
  if (malformed.length > 0) return { problems: malformed, warnings: [] };

  const plans = readWorkstreams(filesOf(project));
  const words = [draft.title, draft.body, draft.topic, ...draft.to].join('\n');
  if (redact(await maskSecrets(words), {}).split('[secret]').length > words.split('[secret]').length) {
    return {
      problems: ["It holds a key or a password, which would stay in the board's history. Remove it."],
      warnings: [],
    };
  }
  const cited = [...draft.cites, ...citationsIn(`${draft.title}\n${draft.body}`)];
  const { problems, warnings } = await checkCitations(project, cited, plans, shared);
  if (draft.author && draft.author !== workstream) {
    problems.push(
      `It was drafted as ${draft.author}, and you are ${workstream}. Add \`-w ${draft.author}\`, or draft it again.`,
    );
  }
  try {
    if (draft.thread) findThread(threads, draft.thread);
  } catch (error) {
    problems.push(messageOf(error));
  }

  // The other side's plan or edict may not have been pulled yet, so these do not stop a post.
  const topic = draft.thread ? undefined : parseTopic(draft.topic);
  const authors = new Set(threads.flatMap(({ posts }) => posts.map(({ author }) => author)));
  const known = [...plans.workstreams.map(({ id }) => id), ...authors];
  for (const name of new Set([...draft.to, ...(topic?.kind === 'workstream' ? [topic.value] : [])])) {
    if (!known.some((id) => sameId(id, name)))
      warnings.push(`No workstream "${name}" is known here. See \`daedalus workstream list\`.`);
  }
  if (
    topic?.kind === 'edict' &&
    !readEdicts(project.root).edicts.some(({ number }) => number === topic.number)
  ) {
    warnings.push(`There is no edict ${topic.number} in this checkout.`);
  }
  if (draft.body.length > LIMITS.shownBody)
    warnings.push(`Readers see the first ${LIMITS.shownBody} characters, unless they ask for the rest.`);
  return { problems, warnings };
}
