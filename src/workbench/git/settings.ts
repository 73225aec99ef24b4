import { existsSync } from 'node:fs';
import type { Variables } from '../../config/config.ts';
import { splitCredentials } from '../../forges/remote-url.ts';
import { git, splitOnNul } from '../../git/git.ts';
import { networkEnv } from '../../git/remote.ts';

export interface GitSetting {
  /** In lower case, but for a subsection. */
  key: string;
  value: string;
  /** Where it stands. */
  file?: string;
}

const INERT = new RegExp(
  '^(' +
    [
      'core\\.(repositoryformatversion|bare|filemode|ignorecase|precomposeunicode|symlinks|autocrlf|eol)',
      'core\\.(logallrefupdates|sparsecheckout|sparsecheckoutcone)',
      'extensions\\.objectformat|init\\.defaultbranch|user\\.(name|email)|pull\\.(rebase|ff)',
      'remote\\..+\\.(fetch|promisor|partialclonefilter|tagopt)',
      'branch\\..+\\.merge|submodule\\.(.+\\.)?active',
    ].join('|') +
    ')$',
);
const ADDRESS = /^(remote|submodule)\..+\.url$/;
/** Git obeys the settings of a remote that is a folder, and runs a helper for any other scheme. */
const ON_A_SERVER = /^(https?|ssh|git):\/\/\w|^\w[\w.-]*@\w[\w.-]*:(?!:)/;

/** Whether it can make git run nothing. */
export function isInert({ key, value }: GitSetting): boolean {
  if (/^branch\..+\.remote$/.test(key)) return /^(\w[\w.-]*|\.)$/.test(value);
  return ADDRESS.test(key) ? ON_A_SERVER.test(value) : INERT.test(key);
}

export function withoutCredentials(setting: GitSetting): GitSetting {
  return ADDRESS.test(setting.key) ? { ...setting, value: splitCredentials(setting.value).url } : setting;
}

export function lastValue(settings: GitSetting[], key: string): string | undefined {
  return settings.findLast((setting) => setting.key === key)?.value;
}

async function list(args: string[], env?: Record<string, string | undefined>): Promise<GitSetting[]> {
  const fields = splitOnNul(await git([...args, '--list', '-z', '--show-origin'], { env }));
  return fields.flatMap((field, index) => {
    if (index % 2 === 0) return [];
    const [key = '', ...lines] = field.split('\n');
    const file = /^file:(.*)$/s.exec(fields[index - 1]!)?.[1];
    return [{ key, value: lines.length > 0 ? lines.join('\n') : 'true', file }];
  });
}

/** All that applies to one of the user's own repos. */
export function effectiveSettings(gitDir: string, variables: Variables): Promise<GitSetting[]> {
  return list([`--git-dir=${gitDir}`, 'config'], networkEnv(variables, []));
}

/** One file, which may be the agent's: nothing that it includes is read. */
export async function settingsIn(file: string): Promise<GitSetting[]> {
  return existsSync(file) ? list(['config', '--file', file, '--no-includes']) : [];
}

export function formatSettings(settings: GitSetting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  // Git refuses to set a key that stands twice.
  const counts = ({ key }: GitSetting, index: number): boolean =>
    key.startsWith('remote.') || settings.findLastIndex((other) => other.key === key) === index;
  const lines = settings.filter(counts).map(({ key, value }) => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key)!;
    return `[${section}${subsection ? ` ${quoted(subsection)}` : ''}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join('');
}
