import { type Project, projectGit } from './project.ts';

export const HASH = /^[\da-f]{7,64}$/i;
// Not part of a URL, a colour, a UUID or a file's name, and not as long as an MD5 sum.
const HASH_IN_TEXT = /(?<![\w/#=:-]|[^.]\.)(?!ed25519\b|[\da-f]{32}\b)[\da-f]{7,40}(?![\w/-]|\.\w)/gi;

/** A word of digits alone, or of letters alone, is taken for a number or a word. */
export function hashesIn(text: string): string[] {
  return (text.match(HASH_IN_TEXT) ?? []).filter((word) => /\d/.test(word) && /\D/.test(word));
}

/** The full id of each name that git knows, with one process. */
export async function lookUp(project: Project, names: string[]): Promise<Map<string, string>> {
  const asked = [...new Set(names)].filter((name) => !/\p{Cc}/u.test(name));
  if (asked.length === 0) return new Map();
  const input = asked.map((name) => `${name}\n`).join('');
  const answers = (await projectGit(project, ['cat-file', '--batch-check=%(objectname)'], { input })).split(
    '\n',
  );
  return new Map(
    asked.flatMap((name, index) => (HASH.test(answers[index]!) ? [[name, answers[index]!]] : [])),
  );
}

/** The commit of each hash that names one. A branch with a name like a hash resolves too, but to something else. */
export async function commitsNamed(project: Project, hashes: string[]): Promise<Map<string, string>> {
  const asCommit = (hash: string): string => `${hash}^{commit}`;
  const known = await lookUp(project, hashes.filter((hash) => HASH.test(hash)).map(asCommit));
  return new Map(
    hashes.flatMap((hash) => {
      const commit = known.get(asCommit(hash));
      return commit?.startsWith(hash.toLowerCase()) ? [[hash, commit]] : [];
    }),
  );
}
