import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CHUNK_BYTES, type GitFolder, hashOf, MAX_STATE_BYTES, type PrivateFolder } from './git-folder.ts';

async function* chunksOf(folder: PrivateFolder, path: string): AsyncGenerator<Buffer> {
  for (let offset = 0, more = true; more; offset += CHUNK_BYTES) {
    const chunk = await folder.read(path, offset);
    more = chunk.length === CHUNK_BYTES;
    yield chunk;
  }
}

/** Undefined if it has changed since it was listed. */
export async function contentOf(
  folder: PrivateFolder,
  path: string,
  hash: string,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  for await (const chunk of chunksOf(folder, path)) {
    if (chunks.push(chunk) > MAX_STATE_BYTES / CHUNK_BYTES) return undefined;
  }
  const content = Buffer.concat(chunks);
  return hashOf(content) === hash ? content : undefined;
}

/** An object that the real folder has is never replaced. */
export async function takeObjects(real: GitFolder, inside: PrivateFolder, paths: string[]): Promise<boolean> {
  const indexesLast = paths.toSorted((one, other) => +one.endsWith('.idx') - +other.endsWith('.idx'));
  for (const path of indexesLast.filter((each) => !existsSync(real.path(each)))) {
    const file = real.path(path);
    const draft = join(dirname(file), `tmp_obj_${process.pid}`);
    await mkdir(dirname(file), { recursive: true });
    try {
      await using handle = await open(draft, 'w', 0o444);
      await writeFile(handle, chunksOf(inside, path));
      // Git repacked it meanwhile. The next round finds its objects under another name.
      const { size } = await handle.stat();
      if (
        size % CHUNK_BYTES === 0 &&
        !path.endsWith('.promisor') &&
        (await inside.read(path, 0)).length === 0
      )
        return false;
      // The sandbox's copy is about to be deleted.
      await handle.datasync();
      await rename(draft, file);
    } finally {
      await rm(draft, { force: true });
    }
  }
  if (paths.length > 0) await inside.discard(indexesLast.toReversed());
  return true;
}
