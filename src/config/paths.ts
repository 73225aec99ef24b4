import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, relative, resolve } from 'node:path';
import type { Variables } from './config.ts';

export function homeOf(variables: Variables): string {
  return variables.HOME || homedir();
}

/** Makes a typed path absolute, with `~` as the home folder. */
export function resolvePath(path: string, from: string, home: string): string {
  return /^~(\/|$)/.test(path) ? join(home, path.slice(1)) : resolve(from, path);
}

/** Whether the text can only be a path, and no alias, URL or `owner/repo`. */
export function isExplicitPath(text: string): boolean {
  return isAbsolute(text) || /^(~|\.\.?)(\/|$)/.test(text);
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Where the platform keeps a program's data or settings. */
export function standardFolder(kind: 'data' | 'config', variables: Variables): string {
  const xdg = kind === 'data' ? variables.XDG_DATA_HOME : variables.XDG_CONFIG_HOME;
  if (xdg && isAbsolute(xdg)) return join(xdg, 'daedalus');
  const folder = kind === 'data' ? '.local/share' : '.config';
  return join(
    homeOf(variables),
    process.platform === 'darwin' ? 'Library/Application Support' : folder,
    'daedalus',
  );
}

/** A folder is within itself. */
export function isWithin(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}

/** Without links, where it exists. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
