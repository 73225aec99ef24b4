import { extname } from 'node:path';

interface Language {
  name: string;
  extensions: string;
  /** What a file imports, as written. */
  imports?: (text: string) => string[];
}

/** Whichever group of each match took part. */
function matching(pattern: RegExp): (text: string) => string[] {
  return (text) => [...text.matchAll(pattern)].map((match) => match.slice(1).find(Boolean) ?? '');
}

function namesIn(list: string): string[] {
  return list.split(',').flatMap((item) => /[\w.:]+/.exec(item)?.[0] ?? []);
}

function pythonImports(text: string): string[] {
  const statements = text.matchAll(/^[ \t]*(?:from ([\w.]+) )?import (\([^()]{0,2000}\)|.+)/gm);
  // Each name may be a module of its own, or else a member of the one before it.
  return [...statements].flatMap(([, from, list = '']) =>
    namesIn(list.replace(/#.*/g, ''))
      .map((name) => (from ? `${from.replace(/(?<=\w)$/, '.')}${name}` : name))
      .concat(from && list.startsWith('*') ? from : []),
  );
}

function goImports(text: string): string[] {
  return matching(/^import (?:\(([^()]*)\)|(.+))/gm)(text).flatMap(matching(/"([^"\n]+)"/g));
}

function rustImports(text: string): string[] {
  const uses = text.matchAll(/^[ \t]*(?:pub(?:\(\w+\))? )?use ([\w:]+)(?:\{([^;]{0,2000})\})?/gm);
  return [
    ...[...uses].flatMap(([, path = '', list]) => (list ? namesIn(list).map((name) => path + name) : [path])),
    ...matching(/^(?:pub(?:\(\w+\))? )?mod (\w+);/gm)(text).map((name) => `self::${name}`),
  ];
}

const scriptImports = matching(/\b(?:from |import |import\(\s*|require\(\s*)['"]([^'"\n]{1,300})['"]/g);
const jvmImports = matching(/^import (?:static )?([\w.]+)/gm);

const LANGUAGES: Language[] = [
  { name: 'TypeScript', extensions: 'ts tsx mts cts', imports: scriptImports },
  { name: 'JavaScript', extensions: 'js jsx mjs cjs vue svelte', imports: scriptImports },
  { name: 'Python', extensions: 'py', imports: pythonImports },
  { name: 'Go', extensions: 'go', imports: goImports },
  { name: 'Rust', extensions: 'rs', imports: rustImports },
  { name: 'Java', extensions: 'java', imports: jvmImports },
  { name: 'Kotlin', extensions: 'kt', imports: jvmImports },
  { name: 'Scala', extensions: 'scala', imports: jvmImports },
  {
    name: 'C or C++',
    extensions: 'c h cc cpp cxx hh hpp',
    imports: matching(/^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n/]+\/[^>\n]+)>)/gm),
  },
  {
    name: 'Ruby',
    extensions: 'rb',
    imports: matching(/^[ \t]*require(?:_relative)?[ (]+['"]([^'"\n]+)['"]/gm),
  },
  { name: 'PHP', extensions: 'php', imports: matching(/^use ([\w\\]+)/gm) },
  { name: 'C#', extensions: 'cs' },
  { name: 'Swift', extensions: 'swift' },
  { name: 'Dart', extensions: 'dart' },
  { name: 'Elixir', extensions: 'ex exs' },
  { name: 'Haskell', extensions: 'hs' },
  { name: 'Lua', extensions: 'lua' },
  { name: 'Zig', extensions: 'zig' },
  { name: 'Shell', extensions: 'sh bash' },
  { name: 'SQL', extensions: 'sql' },
  { name: 'Terraform', extensions: 'tf' },
];

const BY_EXTENSION = new Map(
  LANGUAGES.flatMap((language) =>
    language.extensions.split(' ').map((extension) => [`.${extension}`, language]),
  ),
);

export function languageOf(path: string): Language | undefined {
  return BY_EXTENSION.get(extname(path).toLowerCase());
}
