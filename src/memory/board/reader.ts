import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readTextFile } from '../../config/text-file.ts';
import { claimsOverlap } from '../claims.ts';
import { parseJsonFile, updateJsonFile } from '../edit-file.ts';
import { sameId } from '../fields.ts';
import { edictsCited } from '../gameplan.ts';
import { filesOf, localPathOf, MAX_MEMORY_FILE_BYTES, PATHS, type Project } from '../project.ts';
import { DEFAULT_WORKSTREAM, readWorkstream, selectWorkstream } from '../workstreams.ts';
import { parseTopic } from './format.ts';
import type { PostEntry, Thread } from './threads.ts';

const marksSchema = z.looseObject({
  workstream: z.string(),
  thread: z.string(),
  read: z.array(z.string()).default([]),
  /** Posts that the hook has told of. */
  announced: z.array(z.string()).default([]),
  /** The reader's own choice, which outranks the rules. */
  follow: z.boolean().optional(),
});
const stateSchema = z.looseObject({ marks: z.array(marksSchema).default([]) });
type Marks = z.output<typeof marksSchema>;

/** The folder for drafts and reading marks. It ignores itself, so that no draft leaves in a commit. */
export function ensureBoardFolder(project: Project): void {
  const folder = localPathOf(project, PATHS.board);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(folder, '.gitignore'))) writeFileSync(join(folder, '.gitignore'), '*\n');
}

/** One workstream's view of the board: what concerns it, and what it has read. */
export class Reader {
  readonly workstream: string;
  private readonly file: string;
  private readonly marks: Map<string, Marks>;
  private readonly edicts: Set<number>;
  private readonly claims: string[];

  constructor(
    private readonly project: Project,
    workstream?: string,
  ) {
    this.workstream = selectWorkstream(project, workstream);
    const { plan } = readWorkstream(filesOf(project), this.workstream);
    this.edicts = new Set(edictsCited(plan).map(({ edict }) => edict));
    this.claims = plan.claims?.filter(Boolean) ?? [];
    this.file = localPathOf(project, `${PATHS.board}/state.json`);
    const { marks } = parseJsonFile(this.file, readTextFile(this.file, MAX_MEMORY_FILE_BYTES), stateSchema);
    this.marks = new Map(
      marks.filter((own) => own.workstream === this.workstream).map((own) => [own.thread, own]),
    );
  }

  unread(thread: Thread): PostEntry[] {
    const read = new Set(this.marks.get(thread.id)?.read);
    // Everyone without a workstream posts as `default`, so that name does not make a post one's own.
    const isOwn = (author: string): boolean => author !== DEFAULT_WORKSTREAM && this.isMe(author);
    return thread.posts.filter(({ id, author }) => !read.has(id) && !isOwn(author));
  }

  unannounced(thread: Thread): PostEntry[] {
    const announced = new Set(this.marks.get(thread.id)?.announced);
    return this.unread(thread).filter(({ id }) => !announced.has(id));
  }

  /** Undefined if the thread is not followed. */
  whyFollowed(thread: Thread): string | undefined {
    const choice = this.marks.get(thread.id)?.follow;
    if (choice === false) return undefined;
    if (thread.posts.some(({ to }) => to.some((name) => this.isMe(name)))) return 'addressed to you';
    if (thread.posts.some(({ author }) => this.isMe(author))) return 'you posted';
    const topic = parseTopic(thread.topic);
    if (topic?.kind === 'edict' && this.edicts.has(topic.number)) return 'your edict';
    if (topic?.kind === 'workstream' && this.isMe(topic.value)) return 'your workstream';
    if (topic?.kind === 'path' && this.claims.some((claim) => claimsOverlap(claim, topic.value)))
      return 'your claim';
    return choice ? 'your choice' : undefined;
  }

  /** Changes the marks of each of these threads. */
  async mark(threads: string[], change: (marks: Marks) => void): Promise<void> {
    if (threads.length === 0) return;
    ensureBoardFolder(this.project);
    await updateJsonFile(this.file, stateSchema, (state) => {
      for (const thread of threads) {
        let own = state.marks.find(
          (marks) => marks.thread === thread && marks.workstream === this.workstream,
        );
        if (!own) state.marks.push((own = { workstream: this.workstream, thread, read: [], announced: [] }));
        change(own);
        const read = new Set(own.read);
        own.read = [...read];
        own.announced = own.announced.filter((id) => !read.has(id));
        this.marks.set(thread, own);
      }
    });
  }

  private isMe(name: string): boolean {
    return sameId(name, this.workstream);
  }
}
