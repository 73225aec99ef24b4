import { someOf } from '../../domain/text.ts';
import { splitOnNul } from '../../git/git.ts';
import { notesIn } from '../notes.ts';
import { PATHS, projectGit } from '../project.ts';
import type { Examination, Finding } from './finding.ts';

const DEPTH = 4;
/** A folder that holds one of these is a package. */
const MARKER =
  /^(__init__\.py|pyproject\.toml|setup\.py|package\.json|deno\.json|Cargo\.toml|go\.mod|pom\.xml|build\.(gradle(\.kts)?|sbt)|composer\.json|mix\.exs|Package\.swift|pubspec\.yaml|CMakeLists\.txt|.+\.(go|gemspec|csproj|fsproj|vbproj|cabal))$/;
/** Where a language has no such file, the folders right below its sources stand for its packages. */
const SOURCE_FOLDER =
  /^((?:[^/]+\/){0,2}?(?:src|lib|app|Sources)\/[^/]+)\/.*\.(?:[cm]?[jt]sx?|vue|svelte|py|rs|rb|php|swift|cs|cc?|cpp|ex|dart)$/;
const JVM_SOURCE = /(?:^|\/)src\/main\/(?:java|kotlin|scala)\/.*\/[^/]+\.(?:java|kt|scala)$/;
const NOT_THE_PRODUCT =
  /(?:^|\/)(?:\.[^/]*|tests?|__\w+__|spec|e2e|testdata|fixtures|examples?|docs?|vendor|third_party|node_modules|site-packages|venv|dist|build|target|migrations)\//;

/** The folders of the packages that these files make up. */
export function packagesOf(paths: string[]): string[] {
  const found = new Set<string>();
  // Of a source file, only its folder and its extension count.
  const kinds = new Set<string>();
  for (const path of paths) {
    const cut = path.lastIndexOf('/');
    const folder = path.slice(0, Math.max(cut, 0));
    const isMarker = MARKER.test(path.slice(cut + 1));
    const kind = `${folder}/${path.slice(path.lastIndexOf('.'))}`;
    if (!isMarker && kinds.has(kind)) continue;
    kinds.add(kind);
    if (NOT_THE_PRODUCT.test(path.replace(JVM_SOURCE, '/'))) continue;
    // A JVM package starts with a domain's name, so its depth says nothing.
    if (JVM_SOURCE.test(path) || (isMarker && folder.split('/').length <= DEPTH)) found.add(folder);
    found.add(SOURCE_FOLDER.exec(path)?.[1] ?? '');
  }
  return [...found].filter((folder) => !/(^|\/)(src|lib)$|^$/.test(folder)).sort();
}

export async function unmappedPackages({ project, files, briefFor }: Examination): Promise<Finding[]> {
  const text = files.read(PATHS.projectMap) ?? '';
  if (!notesIn(text) || !project.inGit) return [];
  const map = text.toLowerCase();
  const words = new Set(
    map.match(/[\p{L}\p{N}_-]+/gu)?.flatMap((word) => [word, word.replace(/^_+|_+$/g, '')]),
  );
  const isNamed = (name: string): boolean =>
    /^[\p{L}\p{N}_-]+$/u.test(name) ? words.has(name) : map.includes(name);
  // To find untracked files, git walks the whole working tree.
  const untracked = briefFor ? [] : ['--others', '--exclude-standard'];
  const paths = splitOnNul(await projectGit(project, ['ls-files', '-z', '--cached', ...untracked]));
  const missing = packagesOf(paths).filter(
    (folder) => !isNamed(folder.slice(folder.lastIndexOf('/') + 1).toLowerCase()),
  );
  if (missing.length === 0) return [];
  return [
    {
      name: 'project-map-missing-packages',
      message: `${PATHS.projectMap} does not name ${someOf(missing, 25)}.`,
      fix: 'Add a line for each.',
      workstreams: [],
    },
  ];
}
