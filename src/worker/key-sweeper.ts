import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import type { Config } from '../config/config.ts';
import { secretsFolder } from '../config/state-files.ts';
import { RUN_ID, SEARCH_ATTRIBUTES } from '../domain/protocol.ts';
import { namesIn } from '../steps/garbage.ts';
import type { Outbox } from '../store/outbox.ts';
import { inBatches } from '../temporal/read-status.ts';

/** Removes the keys that the CLI left under an id, once no open workflow has that id. */
export class KeySweeper {
  private seenIdle = new Set<string>();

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
    const idle = ids.filter((id) => !open.has(id));
    // Temporal's index can show a workflow's end before its successor's start, so one sighting is not enough.
    for (const id of idle)
      if (this.seenIdle.has(id) && this.outbox.isEmptyFor(id))
        await rm(join(folder, `${id}.json`), { force: true });
    this.seenIdle = new Set(idle);
  }

  private async openAmong(ids: string[]): Promise<string[]> {
    const found: string[] = [];
    const query = `${SEARCH_ATTRIBUTES.run} IN (${ids.map((id) => `'${id}'`).join(', ')}) AND ExecutionStatus = 'Running'`;
    for await (const { typedSearchAttributes } of this.client.workflow.list({ query }))
      found.push(typedSearchAttributes.get({ name: SEARCH_ATTRIBUTES.run, type: 'KEYWORD' })!);
    return found;
  }
}
