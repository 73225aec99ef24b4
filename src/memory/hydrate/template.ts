import { InputError } from '../../domain/errors.ts';
import { oneLine } from '../../domain/text.ts';
import { IDENTITY } from '../../git/mirror.ts';
import { SETTING_KEYS, type SettingKey, type Settings } from '../settings.ts';

/** A marker that has a line to itself takes the line with it. */
const CONDITION =
  /^[ \t]*<!--\s*(\/?DAEDALUS_IF\b[^>\n]*?)\s*-->[ \t]*$\n?|<!--\s*(\/?DAEDALUS_IF\b[^>\n]*?)\s*-->/gm;

function variablesOf(settings: Settings): Record<string, string> {
  const email = settings['user.email'] || IDENTITY.email;
  const author = `${IDENTITY.name} <${email.replace(/[^\p{L}\p{N}@.+_-]/gu, '')}>`;
  return {
    USER_NAME: settings['user.name'] || 'the owner',
    USER_COMMUNICATION_STYLE: settings['user.communication_style'] || 'direct and brief',
    DAEDALUS_EMAIL: email,
    COMMIT_COMMAND: settings['git.authorship'] === 'user' ? 'git commit' : `git commit --author="${author}"`,
  };
}

function holds(condition: string, settings: Settings, file: string): boolean {
  const [key = '', wanted] = condition.split(/\s*=\s*(.*)/);
  if (!SETTING_KEYS.includes(key as SettingKey)) {
    throw new InputError(
      `${file} has a condition on "${key}", which is not a setting. \`daedalus config\` lists them.`,
    );
  }
  const value = settings[key as SettingKey] ?? '';
  if (wanted === undefined) return Array.isArray(value) ? value.length > 0 : Boolean(value);
  return String(value).toLowerCase() === wanted.replace(/^"(.*)"$/, '$1').toLowerCase();
}

/** With `everyBranch`, all that the template could say under any settings. */
export function fillTemplate(
  file: string,
  template: string,
  settings: Settings,
  everyBranch = false,
): string {
  const open: boolean[] = [];
  let kept = '';
  let from = 0;
  for (const { 0: marker, 1: alone, 2: inline, index } of template.matchAll(CONDITION)) {
    if (open.every(Boolean)) kept += template.slice(from, index);
    from = index + marker.length;
    const words = (alone ?? inline)!;
    if (!words.startsWith('/'))
      open.push(holds(words.replace('DAEDALUS_IF', '').trim(), settings, file) || everyBranch);
    else if (open.pop() === undefined)
      throw new InputError(`${file} closes a DAEDALUS_IF that it never opened. Remove the marker.`);
  }
  if (open.length > 0)
    throw new InputError(`${file} leaves a DAEDALUS_IF open. Close it with <!-- /DAEDALUS_IF -->.`);

  const variables = variablesOf(settings);
  return (kept + template.slice(from))
    .replace(/\{\{\s*([A-Z_]+)\s*\}\}/g, (_, name: string) => {
      if (name in variables) return oneLine(variables[name]!, 2000).replaceAll('<!--', '&lt;!--');
      throw new InputError(
        `${file} uses {{${name}}}. The variables are ${Object.keys(variables).join(', ')}.`,
      );
    })
    .replace(/\n{3,}/g, '\n\n');
}
