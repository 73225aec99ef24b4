/* What may pass between a repo's real git folder and the sandbox's private one. None of it can name a program. */

const STATE =
  /^(HEAD|index|shallow|(ORIG|MERGE|CHERRY_PICK|REVERT)_HEAD|MERGE_(MSG|MODE|AUTOSTASH)|logs\/HEAD)$/;
const REF = /^(logs\/)?refs(?!\/(bisect|worktree|rewritten)\/)(\/(?!\.)[^/\\\p{Cc}]+(?<!\.lock)){1,30}$/u;
const OBJECT =
  /^objects\/([\da-f]{2}\/[\da-f]{38,62}|pack\/pack-[\da-f]{40,64}\.(pack|idx|rev|mtimes|promisor))$|^lfs\/objects(\/[\da-f]{2}){2}\/[\da-f]{64}$/;
const POINTER = /^([\da-f]{40}|[\da-f]{64}|ref: refs\/[^\s\\]+)\n?$/;

/** A split index keeps most of its entries in such a file, which only goes in. */
export function isSharedIndex(path: string): boolean {
  return /^sharedindex\.[\da-f]+$/.test(path);
}

/** Goes both ways. Refs go one by one, packed or not, since either side may pack them at any time. */
export function isState(path: string): boolean {
  return STATE.test(path) || REF.test(path);
}

/** Only comes out, since the sandbox borrows the real folder's objects. */
export function isObject(path: string): boolean {
  return OBJECT.test(path);
}

/** Whether all worktrees of a repo have the file in common. */
export function isCommon(path: string): boolean {
  return /^(objects|lfs|refs|logs\/refs)(\/|$)|^(packed-refs|shallow)$/.test(path);
}

/** Git passes over a folder whose HEAD is broken, and may then take one that the agent made. */
export function isWellFormed(path: string, content: Buffer): boolean {
  if (path !== 'HEAD' && !path.startsWith('refs/')) return true;
  return POINTER.test(content.toString()) && !content.includes('..');
}

/** A ref is written before what points to it, and the index comes last. */
export function inWritingOrder(paths: Iterable<string>): string[] {
  const rank = (path: string): number =>
    [/^(shallow|sharedindex)/, /^refs\//, /^(?!index$)/, /^/].findIndex((kind) => kind.test(path));
  return [...paths].sort((one, other) => rank(one) - rank(other));
}
