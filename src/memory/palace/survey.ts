import { createHash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { InputError } from '../../domain/errors.ts';
import { splitOnNul } from '../../git/git.ts';
import { type Project, projectGit } from '../project.ts';
import { languageOf } from './languages.ts';

/** Nobody wrote a larger one by hand. */
const MAX_SOURCE_BYTES = 1024 * 1024;
const NOT_OWN_CODE =
  /(^|\/)(node_modules|vendor|third_party|\.venv|venv|\.daedalus|\.claude)\/|\.min\.js$|\p{Cc}/u;
const MANIFEST = /(^|\/)(package\.json|go\.mod|Cargo\.toml)$/;
const PACKAGE_NAME = /^\s{0,4}"name":\s*"([^"]+)"|^module\s+(\S+)|^name\s*=\s*"([^"]+)"/m;

export interface SourceFile {
  path: string;
  /** Size and time. While it is the same, the file need not be read again. */
  stamp: string;
}

export interface Survey {
  files: SourceFile[];
  /** The folder of each package, module or crate, by the name that imports use. */
  packages: Map<string, string>;
}

/** The working tree's source files that git does not ignore, committed or not. */
export async function survey(project: Project): Promise<Survey> {
  if (!project.inGit) throw new InputError('The palace maps what git does not ignore. Run `git init` first.');
  const listed = await projectGit(project, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const found: Survey = { files: [], packages: new Map() };
  for (const path of [...new Set(splitOnNul(listed))].sort()) {
    if (NOT_OWN_CODE.test(path) || !(languageOf(path) || MANIFEST.test(path))) continue;
    const stats = lstatSync(join(project.root, path), { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_SOURCE_BYTES) continue;
    if (languageOf(path)) found.files.push({ path, stamp: `${stats.size}-${stats.ctimeMs}` });
    else {
      const name = PACKAGE_NAME.exec(readSource(project, path))?.slice(1).find(Boolean);
      if (name)
        found.packages.set(path.endsWith('.toml') ? name.replaceAll('-', '_') : name, posix.dirname(path));
    }
  }
  return found;
}

export function readSource(project: Project, path: string): string {
  return readFileSync(join(project.root, path), 'utf8')
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n');
}

export function hashOf(text: string): string {
  return createHash('sha1').update(text).digest('hex').slice(0, 12);
}
