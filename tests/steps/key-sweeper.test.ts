import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { secretsFolder } from '../../src/config/state-files.ts';
import { KeySweeper } from '../../src/worker/key-sweeper.ts';

test('keys that are being written outlive a sweep, and go once they were twice seen idle', async () => {
  const config = { dataDir: mkdtempSync(join(tmpdir(), 'keys-')) };
  const file = join(secretsFolder(config), 'bcdfghjk.json');
  mkdirSync(secretsFolder(config), { recursive: true });
  writeFileSync(`${file}.123`, '{}');
  const finishWriting = () => existsSync(`${file}.123`) && renameSync(`${file}.123`, file);
  // The outbox is asked between the look at the file and its removal.
  const outbox = { isEmptyFor: () => (finishWriting(), true) };
  const sweeper = new KeySweeper(config, { workflow: { list: () => [] } }, outbox);

  const kept = [];
  while (kept.length < 3) {
    await sweeper.sweep();
    finishWriting();
    kept.push(existsSync(file));
  }

  expect(kept).toEqual([true, true, false]);
  rmSync(config.dataDir, { recursive: true });
});
