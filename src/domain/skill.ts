import { z } from 'zod';
import { splitFrontMatter } from './front-matter.ts';
import { oneLine } from './text.ts';

export const MAX_SKILL_BYTES = 128 * 1024;

export const skillName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,63}$/,
    'A skill’s name starts with a letter or a digit, and has up to 64 letters, digits, dots, - and _.',
  );

export const skillContent = z
  .string()
  .refine((text) => text.trim() !== '', 'The skill is empty.')
  .refine((text) => !text.includes('\0'), 'A skill is text, and has no NUL character.')
  .refine(
    (text) => new TextEncoder().encode(text).length <= MAX_SKILL_BYTES,
    `A skill may have ${MAX_SKILL_BYTES / 1024} KB at most.`,
  );

export interface SkillSummary {
  name: string;
  description: string;
}

/** The front matter's `description`, or else the first line of text. */
export function describeSkill(content: string): string {
  const firstLine = (text: string): string => /^[#\s-]*(.*)/.exec(text)![1]!;
  try {
    const { fields, body } = splitFrontMatter(content);
    const described = z.object({ description: z.string() }).safeParse(fields).data?.description;
    return oneLine(described ?? firstLine(body), 300);
  } catch {
    // Agent programs accept a description with ": " in it, which YAML does not.
    return oneLine(/^description:(.*)/m.exec(content)?.[1] ?? firstLine(content), 300);
  }
}
