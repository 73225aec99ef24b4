import { statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import type { Config } from '../config/config.ts';
import { secretsFolder } from '../config/state-files.ts';
import { FOREMAN_WORKFLOW, type ForemanStatus } from '../domain/foreman.ts';
import { RUN_ID, SEARCH_ATTRIBUTES, STATUS_MEMO } from '../domain/protocol.ts';
import { namesIn } from '../steps/garbage.ts';
import type { Outbox } from '../store/outbox.ts';
import { inBatches } from '../temporal/read-status.ts';

/** Removes the keys that the CLI left under an id, once no open workflow has that id but a stopped Foreman. */
export class KeySweeper {
  /** With the time of their writing: keys that were left again are about to be needed. */
  private seenIdle = new Map<string, number | undefined>();

  constructor(
    private readonly config: Config,
    private readonly client: Client,
    private readonly outbox: Outbox,
  ) {}

  async sweep(): Promise<void> {
    const folder = secretsFolder(this.config);
    const ids = namesIn(folder)
      .map((name) => name.split('.')[0]!)
      .filter((id) => RUN_ID.test(id));
    const open = new Set(await inBatches(ids, (some) => this.openAmong(some)));
    const fileOf = (id: string): string => join(folder, `${id}.json`);
    // A file that is still being written has another name, and so no time yet.
    const idle = new Map(
      ids
        .filter((id) => !open.has(id))
        .map((id) => [id, statSync(fileOf(id), { throwIfNoEntry: false })?.mtimeMs]),
    );
    // Temporal's index can show a workflow's end before its successor's start, so one sighting is not enough.
    for (const [id, writtenAt] of idle)
      if (writtenAt !== undefined && this.seenIdle.get(id) === writtenAt && this.outbox.isEmptyFor(id))
        await rm(fileOf(id), { force: true });
    this.seenIdle = idle;
  }

  /** The memo in Temporal's list can be an old one. */
  private async isStopped(workflowId: string): Promise<boolean> {
    const { memo } = await this.client.workflow.getHandle(workflowId).describe();
    return (memo![STATUS_MEMO] as ForemanStatus).state === 'stopped';
  }

  private async openAmong(ids: string[]): Promise<string[]> {
    const found: string[] = [];
    const query = `${SEARCH_ATTRIBUTES.run} IN (${ids.map((id) => `'${id}'`).join(', ')}) AND ExecutionStatus = 'Running'`;
    for await (const { type, workflowId, typedSearchAttributes } of this.client.workflow.list({ query }))
      if (type !== FOREMAN_WORKFLOW || !(await this.isStopped(workflowId)))
        found.push(typedSearchAttributes.get({ name: SEARCH_ATTRIBUTES.run, type: 'KEYWORD' })!);
    return found;
  }
}
