import { getSetting, listSettings, setSetting, type SettingReport } from '../../client/memory-config.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, say, table } from '../terminal.ts';

function shown({ value }: SettingReport): string {
  if (Array.isArray(value)) return value.join(', ');
  return typeof value === 'string' ? value : JSON.stringify(value ?? undefined) || '';
}

export default async function config({
  args: [key, value],
  options,
}: Call<{ project?: boolean }>): Promise<void> {
  const project = currentProject(options);
  if (key === undefined) {
    const all = listSettings(project);
    return print(options.json, all, () =>
      table([['KEY', 'FROM', 'VALUE'], ...all.map((one) => [one.key, one.source, shown(one)])]),
    );
  }
  if (value === undefined) {
    const setting = getSetting(project, key);
    return print(options.json, setting, () => shown(setting));
  }
  const setting = await setSetting(project, key, value, options.project ? 'project' : 'global');
  print(options.json, setting, () => `${key} = ${shown(setting)} (${setting.source})`);
  if (!options.project && setting.source === 'project')
    say("The global value is saved, but this project's own overrides it.");
  if (/^(user|git|sections|edicts|hooks)\./.test(key))
    say('Run `daedalus hydrate` to bring CLAUDE.md and the hooks in line with it.');
}
