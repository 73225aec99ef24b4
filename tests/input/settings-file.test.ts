import { expect, test } from '@jest/globals';
import { loadDefaults } from '../../src/config/repos.ts';
import { settingsFileSchema } from '../../src/config/settings-file.ts';
import { refusal, useMachine } from './machine.ts';

const { path, write, config } = useMachine();
const FILE = 'config/daedalus/config.json';

test('the settings keep their names, beneath the environment, and other keys pass', () => {
  const settings = {
    'data-dir': '~/store',
    debug: true,
    'no-tmux': 'false',
    'image-prefix': 'registry.test:5000/team/runner',
    'log-file': '/var/log/d.log',
    runner: 'copilot',
    'auth-token': 'abc',
    'auth-expiry': 2,
    user: { name: 'x' },
    'doctor.stale_commits': 3,
    defaults: { budget_usd: 7.5, changelog: false },
  };
  write(
    FILE,
    Buffer.from(`\ufeff${JSON.stringify(settings, null, '\t').replaceAll('\n', '\r\n')}`, 'utf16le'),
  );
  expect(config()).toMatchObject({
    dataDir: path('store'),
    logDir: path('store/logs'),
    logFile: '/var/log/d.log',
    logLevel: 'debug',
    debug: true,
    noTmux: false,
    imagePrefix: settings['image-prefix'],
    auth: { token: 'abc', expiryHours: 2 },
  });
  expect(loadDefaults(config())).toEqual({ runner: 'copilot', budget_usd: 7.5, changelog: false });
  expect(
    config({ DAEDALUS_DATA_DIR: '/d', DAEDALUS_LOG_DIR: '/l', DAEDALUS_LOG_LEVEL: 'warn' }),
  ).toMatchObject({
    dataDir: '/d',
    logFile: '/l/worker.log',
    logLevel: 'warn',
  });
});

test.each(['', '{}', '{"runner": "a-persona", "data-dir": "", "debug": null}'])(
  '%j changes no run',
  (text) => {
    write(FILE, text);
    expect(config()).toMatchObject({ dataDir: path('data/daedalus'), auth: { expiryHours: 24 } });
    expect(loadDefaults(config())).toEqual({});
  },
);

test.each([
  ['{"data-dir": "store"}', 'data-dir must be an absolute path'],
  ['{"data_dir": "/store"}', 'Did you mean data-dir?'],
  ['{"default": {}}', 'Did you mean defaults?'],
  ['{"defaults.budget_usd": 1}', 'inside "defaults"'],
  ['{"defaults": {"test": true}}', 'not a switch'],
  ['{"auth-expiry": 1.5}', 'whole number of hours'],
  ['{"debug": []}', 'true or false'],
  ['[]', 'one JSON object'],
  ['{\n"auth-token": "hunter2",\n}', 'config.json:3: this is not valid JSON'],
])('%s is refused', async (text, message) => {
  write(FILE, text);
  const said = await refusal(() => loadDefaults(config()));
  expect(said).toContain(message);
  expect(said).not.toContain('hunter2');
});

test('the schema for writers turns typed text into values', () => {
  expect(settingsFileSchema.parse({ debug: 'no', 'auth-expiry': '3', x: 1 })).toEqual({
    debug: false,
    'auth-expiry': 3,
    x: 1,
  });
  expect(settingsFileSchema.safeParse({ 'log-file': 'x' }).error.issues[0].message).toContain('absolute');
});
