import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import { z } from 'zod';
import { boundedLines } from '../../util/lines.ts';
import type { PrivateFolder } from './git-folder.ts';

/** One line of JSON for the program in ../inside, which answers with one. Bytes are in base64. */
export type FolderCall = { gitDir: string } & (
  | { call: 'listAll' }
  | { call: 'read'; path: string; offset: number }
  | { call: 'replace'; path: string; expected?: string; content?: string }
  | { call: 'discard'; paths: string[] }
);

const MAX_REPLY = 64 * 1024 * 1024;
const listingSchema = z.object({
  files: z.record(z.string(), z.string()),
  objects: z.array(z.string()),
  intact: z.boolean(),
});

/** Reaches private git folders, by their paths in the sandbox, through that program's stdio. */
export function remoteFolders(stdio: Duplex): (gitDir: string) => PrivateFolder {
  const lines = stdio.pipe(boundedLines(MAX_REPLY));
  stdio.on('close', () => lines.end());
  const replies = lines[Symbol.asyncIterator]() as AsyncIterator<string, undefined>;
  const inTurn = pLimit(1);
  const ask = <T>(schema: z.ZodType<T>, call: FolderCall): Promise<T> =>
    inTurn(async () => {
      stdio.write(`${JSON.stringify(call)}\n`);
      const { value } = await replies.next();
      if (value === undefined) throw new Error('The sandbox’s git helper has ended.');
      return schema.parse(JSON.parse(value));
    });
  return (gitDir) => ({
    listAll: () => ask(listingSchema, { gitDir, call: 'listAll' }),
    read: async (path, offset) =>
      Buffer.from(await ask(z.string(), { gitDir, call: 'read', path, offset }), 'base64'),
    replace: (path, expected, content) =>
      ask(z.boolean(), { gitDir, call: 'replace', path, expected, content: content?.toString('base64') }),
    discard: async (paths) => void (await ask(z.null(), { gitDir, call: 'discard', paths })),
  });
}
