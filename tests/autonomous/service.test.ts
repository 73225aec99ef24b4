import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { XMLParser } from 'fast-xml-parser';
import which from 'which';
import { specOf } from '../../src/client/schedules-plan.ts';
import { launchdPlist, systemdUnit } from '../../src/client/service-units.ts';
import { rotateLog } from '../../src/worker/rotate-logs.ts';

const folder = mkdtempSync(join(tmpdir(), 'daedalus service '));
afterAll(() => rmSync(folder, { recursive: true }));
const ODD = '/a b/100% $HOME "x" <&>';
const LAUNCH = { name: 'daedalus', argv: [process.execPath, ODD], env: { DIR: ODD }, logFile: '/a b/%.log' };

test('the systemd unit lets sandboxes outlive the worker, and takes any path', () => {
  const unit = systemdUnit(LAUNCH);
  expect(unit).toContain(String.raw`"/a b/100%% $$HOME \"x\" <&>"`);
  expect(unit).toContain(String.raw`Environment="DIR=/a b/100%% $HOME \"x\" <&>"`);
  expect(unit).toMatch(/^KillMode=process$/m);
});

(which.sync('systemd-analyze', { nothrow: true }) ? test : test.skip)(
  'systemd finds no fault in it',
  async () => {
    const verify = async (text: string) => {
      writeFileSync(join(folder, 'daedalus.service'), text);
      return (
        await execa('systemd-analyze', ['verify', './daedalus.service'], { cwd: folder, reject: false })
      ).stderr;
    };
    expect(await verify(systemdUnit(LAUNCH))).not.toContain('daedalus.service');
    expect(await verify(systemdUnit(LAUNCH).replace('=process', '=proces'))).toContain('daedalus.service');
  },
);

test('so does the launchd agent', () => {
  const plist = launchdPlist(LAUNCH);
  const { dict } = new XMLParser().parse(plist, true).plist;
  expect([dict.array.string, dict.dict[0]]).toEqual([LAUNCH.argv, { key: 'DIR', string: ODD }]);
  expect(plist).toContain('<key>AbandonProcessGroup</key><true/>');
});

test('a full log is emptied in place, and its last few copies are kept', async () => {
  const file = join(folder, 'worker.log');
  for (const text of ['first', 'second', 'third', 'new']) {
    appendFileSync(file, text);
    await rotateLog(file, { bytes: 4, kept: 2 });
  }
  const copies = readdirSync(folder).filter((name) => name.endsWith('.gz'));
  expect(copies.map((name) => String(gunzipSync(readFileSync(join(folder, name)))))).toEqual([
    'third',
    'second',
  ]);
  expect(readFileSync(file, 'utf8')).toBe('new');
});

test('times read as cron reads them, and a slip is refused', () => {
  expect(specOf({ cron: ' 0  9 1 * MON' }).spec.cronExpressions).toEqual(['0 9 * * MON', '0 9 1 * *']);
  expect(specOf({ every: '1.5 Hours' }).spec.intervals).toEqual([{ every: 5_400_000 }]);
  for (const timing of [
    {},
    { cron: '* * * * *', every: '1h' },
    { cron: '0 9' },
    { every: '6' },
    { every: '0h' },
    { every: '1 month' },
    { every: '1h', timeZone: 'Mars' },
  ])
    expect(() => specOf(timing)).toThrow(expect.objectContaining({ name: 'InputError' }));
});
