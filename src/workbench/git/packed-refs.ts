/* Git's `packed-refs` file, in which a ref stands unless it has a file of its own. */

export const PACKED_REFS = 'packed-refs';
const LINE = /^(?:# pack-refs with:[ \w-]*|\^[\da-f]{40,64}|([\da-f]{40,64}) (refs\/[^ \\]+)|)$/;

/** What each ref's own file would hold. To read a broken file as empty would delete every branch in it. */
export function parsePacked(content: Buffer): Map<string, Buffer> {
  const refs = new Map<string, Buffer>();
  for (const line of content.toString().split('\n')) {
    const [matched, id, name] = LINE.exec(line) ?? [];
    if (matched === undefined) throw new Error(`${PACKED_REFS} is broken`);
    if (name) refs.set(name, Buffer.from(`${id}\n`));
  }
  return refs;
}

/** A tag's line is followed by one for its commit. Names need not be UTF-8. */
export function withoutRef(content: Buffer, ref: string): Buffer {
  const ending = ` ${Buffer.from(ref).toString('latin1')}`;
  const entries = content.toString('latin1').split(/(?<=\n)(?!\^)/);
  return Buffer.from(entries.filter((entry) => !entry.split('\n')[0]!.endsWith(ending)).join(''), 'latin1');
}

/** Git cannot have both `topic` and `topic/x`. */
export function clash(one: string, other: string): boolean {
  return one.startsWith(`${other}/`) || other.startsWith(`${one}/`);
}
