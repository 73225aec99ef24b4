import { dirname, join } from 'node:path/posix';
import { languageOf } from './languages.ts';
import type { Survey } from './survey.ts';

const FOLDER_MODULE = /(^|\/)(index|__init__|mod|lib|main)$/;

/** Languages that import each other's files are one family. */
function familyOf(path: string): string {
  const { name } = languageOf(path)!;
  return name.endsWith('Script') ? 'script' : ['Kotlin', 'Scala'].includes(name) ? 'Java' : name;
}

function stemOf(path: string): string {
  return languageOf(path) ? path.replace(/\.\w+$/, '') : path;
}

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** Finds the project's own file that an import names. It runs no compiler, and what it cannot place counts as outside code. */
export class ImportResolver {
  /** By `family:name`. */
  private readonly exact = new Map<string, string>();
  /** The same, by each end of a name that could start at a source root. */
  private readonly endings = new Map<string, string[]>();
  private readonly packages: Map<string, string>;

  constructor({ files, packages }: Survey) {
    this.packages = packages;
    const paths = new Set(files.map(({ path }) => path));
    for (const path of paths) {
      const family = familyOf(path);
      for (const name of this.namesOf(path, family)) {
        if (!this.exact.has(`${family}:${name}`) || name === stemOf(path))
          this.exact.set(`${family}:${name}`, path);
        const parts = name.split('/');
        for (let start = 0; start < parts.length; start++) {
          // `import json` does not mean a file json.py inside a package.
          if (family === 'Python' && paths.has(join(...parts.slice(0, start), '__init__.py'))) continue;
          const key = `${family}:${parts.slice(start).join('/')}`;
          if (!this.endings.get(key)?.push(path)) this.endings.set(key, [path]);
        }
      }
    }
  }

  resolve(from: string, written: string): string | undefined {
    const family = familyOf(from);
    const at = (...parts: string[]): string | undefined =>
      this.exact.get(`${family}:${join(...parts).replace(/\/$/, '')}`);
    const ending = (name: string): string | undefined =>
      this.endings
        .get(`${family}:${name}`)
        ?.reduce((best, path) => (sharedLength(path, from) > sharedLength(best, from) ? path : best));
    /** The last parts of a dotted name may be members, and not files. */
    const longest = (
      parts: string[],
      least: number,
      find: (name: string) => string | undefined,
    ): string | undefined =>
      parts.length < least
        ? undefined
        : (find(parts.join('/')) ??
          (parts.length > 0 ? longest(parts.slice(0, -1), least, find) : undefined));

    switch (family) {
      case 'script': {
        const name = stemOf(written);
        if (name.startsWith('.')) return at(dirname(from), written) ?? at(dirname(from), name);
        if (/^[@~#]\//.test(name)) return ending(`src/${name.slice(2)}`) ?? ending(name.slice(2));
        const [folder, rest] = this.inPackage(name);
        return folder
          ? (at(folder, 'src', rest) ?? at(folder, rest))
          : name.includes('/')
            ? at(name)
            : undefined;
      }
      case 'Go': {
        const [folder, rest] = this.inPackage(written);
        return folder && at(folder, rest);
      }
      case 'Python': {
        const dots = /^\.*/.exec(written)![0].length;
        const parts = written.slice(dots).split('.');
        return dots > 0
          ? longest(parts, 0, (name) => at(from, '../'.repeat(dots), name))
          : longest(parts, 1, ending);
      }
      case 'Rust': {
        const [first = '', ...parts] = written.replace(/::$/, '').split('::');
        const folder = this.rustFolder(from, first);
        return (
          folder &&
          longest(
            parts.map((part) => (part === 'super' ? '..' : part)),
            0,
            (name) => at(folder, name),
          )
        );
      }
      case 'Java':
        return longest(written.split('.'), 2, ending);
      case 'PHP':
        // The first part of a namespace stands for a folder of any name.
        return written.includes('\\') ? ending(written.split('\\').slice(1).join('/')) : undefined;
      case 'Ruby':
        return at(dirname(from), stemOf(written)) ?? ending(`lib/${stemOf(written)}`);
      default:
        return at(dirname(from), written) ?? ending(written);
    }
  }

  private namesOf(path: string, family: string): string[] {
    if (family === 'C or C++') return [path];
    if (family === 'Go') return path.endsWith('_test.go') ? [] : [dirname(path)];
    const stem = stemOf(path);
    return FOLDER_MODULE.test(stem) && (family === 'Rust' || /(index|__init__)$/.test(stem))
      ? [stem, dirname(path)]
      : [stem];
  }

  private inPackage(name: string): [folder: string | undefined, rest: string] {
    const parts = name.split('/');
    for (let length = parts.length; length > 0; length--) {
      const folder = this.packages.get(parts.slice(0, length).join('/'));
      if (folder) return [folder, parts.slice(length).join('/')];
    }
    return [undefined, ''];
  }

  private rustFolder(from: string, first: string): string | undefined {
    const own = FOLDER_MODULE.test(stemOf(from)) ? dirname(from) : stemOf(from);
    if (first === 'self') return own;
    if (first === 'super') return dirname(own);
    if (first === 'crate') return /^(.*\/)?src(?=\/)/.exec(from)?.[0];
    return this.packages.has(first) ? join(this.packages.get(first)!, 'src') : undefined;
  }
}
