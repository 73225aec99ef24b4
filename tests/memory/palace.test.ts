import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { getPalaceStatus, initPalace } from '../../src/client/palace.ts';
import { languageOf } from '../../src/memory/palace/languages.ts';
import { pageName } from '../../src/memory/palace/pages.ts';
import { ImportResolver } from '../../src/memory/palace/resolve.ts';
import { chooseRooms, roomOf } from '../../src/memory/palace/rooms.ts';
import { Owners } from '../support/owners.ts';

const owners = new Owners();
afterAll(() => owners.remove());

const PACKAGES = new Map([
  ['@shop/ui', 'packages/ui'],
  ['example.com/shop', '.'],
  ['shop_core', 'core'],
]);

test.each([
  [
    'src/a/x.ts',
    `import a from '../b/y.js'; import('../c'); require("@/d/z"); export * from '@shop/ui'; import 'react'; import './x.css';`,
    ['src/b/y.ts', 'src/c/index.js', 'src/d/z.tsx', 'packages/ui/src/index.ts'],
    ['lib/react.ts'],
  ],
  [
    'src/shop/api/x.py',
    'import json\nfrom shop.db import (\n  models,\n)\nfrom . import y\nfrom ..tax import rate as r\n',
    ['src/shop/db/models.py', 'src/shop/api/y.py', 'src/shop/tax/__init__.py'],
    ['src/shop/__init__.py', 'src/shop/json.py'],
  ],
  [
    'cmd/x.go',
    'import (\n\t"fmt"\n\tdb "example.com/shop/internal/db"\n)\n',
    ['internal/db/db.go'],
    ['internal/db/a_test.go', 'fmt/fmt.go'],
  ],
  [
    'app/src/api/x.rs',
    'use crate::db::Pool;\nuse super::{y};\nuse shop_core::Money;\nuse std::fmt;\nmod z;\n',
    ['app/src/db/mod.rs', 'app/src/api/y.rs', 'core/src/lib.rs', 'app/src/api/x/z.rs'],
    ['app/src/fmt.rs'],
  ],
  [
    'src/main/java/com/shop/X.java',
    'import java.util.List;\nimport static com.shop.db.Pool.open;\n',
    ['src/main/kotlin/com/shop/db/Pool.kt'],
    ['src/main/java/com/shop/List.java'],
  ],
  [
    'src/x.c',
    '#include <stdio.h>\n#include "x.h"\n#include <shop/db.h>\n',
    ['src/x.h', 'include/shop/db.h'],
    ['compat/stdio.h'],
  ],
  [
    'bin/x.rb',
    "require 'json'\nrequire 'shop/db'\nrequire_relative 'y'\n",
    ['lib/shop/db.rb', 'bin/y.rb'],
    ['lib/shop/json.rb'],
  ],
  ['app/X.php', 'use App\\Models\\User;\n', ['app/Models/User.php'], ['app/User.php']],
])('the imports of %s lead to their files, and to no namesake', (path, text, targets, namesakes) => {
  const files = [path, ...namesakes, ...targets].map((each) => ({ path: each, stamp: '' }));
  const resolver = new ImportResolver({ files, packages: PACKAGES });
  expect(languageOf(path)!.imports!(text).flatMap((name) => resolver.resolve(path, name) ?? [])).toEqual(
    targets,
  );
});

test('the palace maps the code, notices each change, and never loses notes or passes them off as current', async () => {
  const owner = owners.alone().write({
    '.gitignore': 'dist/\n',
    'dist/x.js': '',
    'README.md': '',
    'src/api/routes.ts': "import { a } from '../db/pool.ts';\nimport { b } from '../db/pool.ts';\n",
    'src/db/pool.ts': "import '../api/routes.ts';\n",
    'src/old/gone.ts': '',
  });
  const { project } = owner;
  symlinkSync('pool.ts', join(owner.root, 'src/db/link.ts'));
  expect((await getPalaceStatus(project)).mapped).toBeNull();
  expect(await initPalace(project)).toMatchObject({
    file_count: 3,
    stale: false,
    rooms: [{ id: 'src/api' }, { id: 'src/db' }, { id: 'src/old' }],
  });
  const [entrance, db, old] = ['README', 'rooms/src--db', 'rooms/src--old'].map(
    (name) => `.daedalus/palace/${name}.md`,
  ) as [string, string, string];
  expect(owner.read(db)).toContain('rooms that import it: [`src/api`](src--api.md) (1)');
  expect(owner.read(entrance)).toContain('`src/api` ↔ `src/db`');

  owner.write({
    [db]: `${owner.read(db)}Owns the connections, at $& a time.\n`,
    [old]: `${owner.read(old)}Keep this.\n`,
  });
  owner.write({ 'src/db/pool.ts': owner.read('src/db/pool.ts').replace('\n', '\r\n') });
  expect((await getPalaceStatus(project)).stale).toBe(false);
  const page = owner.read(db);
  await initPalace(project);
  expect(owner.read(db)).toBe(page);
  expect(owner.read(entrance)).toContain('| Owns the connections, at $& a time. |');

  owner.write({ 'src/db/pool.ts': 'export {};\n', 'src/jobs/mail.py': '' });
  rmSync(join(owner.root, 'src/old'), { recursive: true });
  expect(await getPalaceStatus(project)).toMatchObject({
    stale: true,
    changes: [
      { room: 'src/db', changed: ['src/db/pool.ts'] },
      { room: 'src/jobs', added: ['src/jobs/mail.py'] },
      { room: 'src/old', removed: ['src/old/gone.ts'] },
    ],
  });
  await initPalace(project);
  const again = await initPalace(project);
  expect([
    again.stale,
    again.changes,
    again.rooms.filter(({ notes }) => notes === 'to-check').map(({ id }) => id),
  ]).toEqual([true, [], ['src/db', 'src/old']]);
  expect(owner.read(old)).toContain('Keep this.');

  owner.write({ [db]: owner.read(db).replace(/^> Check these notes:.*changed pool\.ts.*$/m, '') });
  rmSync(join(owner.root, old));
  expect((await initPalace(project)).stale).toBe(false);
  expect(existsSync(join(owner.root, old))).toBe(false);
  expect(owner.read(db)).toContain('Owns the connections');
});

test('a large tree gets a bounded number of rooms, each with a page of its own', () => {
  const paths = Array.from(
    { length: 2000 },
    (_, index) => `packages/p${index % 20}/src/d${index % 400}/f${index}.ts`,
  );
  const rooms = chooseRooms(paths, []);
  expect(rooms.size).toBe(80);
  expect(paths.every((path) => /^packages\/p\d+\/src/.test(roomOf(path, rooms)))).toBe(true);
  const odd = ['.', '+root', 'a/b', 'a--b', 'a-/b', 'a/-b', 'a b', '.a'];
  expect(new Set(odd.map(pageName)).size).toBe(odd.length);
});
