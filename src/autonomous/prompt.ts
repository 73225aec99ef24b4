import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import { MAX_PROMPT_BYTES, type SessionPrompt } from '../domain/schedule.ts';
import type { AgentFiles } from '../steps/definition.ts';

/** The instructions as they read now. */
export async function instructionsOf(
  { name, file, text }: SessionPrompt,
  agents: AgentFiles,
): Promise<string> {
  const found =
    (file && readTextFile(file, MAX_PROMPT_BYTES)?.trim()) ||
    (text ?? (await agents.layers(`prompts/${name}.md`)).at(-1)?.text);
  if (!found?.trim())
    throw new InputError(`There is no prompt ${name}. Give daily, review, or the path of a file.`);
  return found.trim();
}
