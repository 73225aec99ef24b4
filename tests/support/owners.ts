import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findProject } from '../../src/memory/project.ts';

/** One person's checkout, with a HOME that holds no git identity. */
export class Owner {
  readonly project;

  constructor(
    readonly root: string,
    home: string,
    workstream?: string,
  ) {
    this.project = findProject(root, { PATH: process.env.PATH, HOME: home, DAEDALUS_WORKSTREAM: workstream });
  }

  git(...args: string[]) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    const options = { cwd: this.root, env: this.project.env, stdio: 'pipe' } as const;
    return execFileSync('git', [...identity, ...args], options)
      .toString()
      .trim();
  }

  write(files: Record<string, string | Buffer | object>) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      const isText = typeof content === 'string' || Buffer.isBuffer(content);
      writeFileSync(join(this.root, path), isText ? content : JSON.stringify(content));
    }
    return this;
  }

  read(path: string) {
    return readFileSync(join(this.root, path), 'utf8');
  }

  commit(files: Parameters<Owner['write']>[0]) {
    this.write(files).git('add', '-A');
    this.git('commit', '-qm', 'Change files');
    return this.git('rev-parse', 'HEAD');
  }
}

/** Checkouts that share one bare remote. */
export class Owners {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'owners-')));
  readonly remote = join(this.folder, 'remote.git');
  private count = 0;

  /** A repository without a remote. */
  alone(workstream?: string) {
    return this.make(workstream, (root) => ['init', '-qb', 'main', root]);
  }

  /** Makes the remote, with one commit. */
  seed(files: Parameters<Owner['write']>[0]) {
    const first = this.alone();
    const commit = first.commit(files);
    first.git('clone', '-q', '--bare', '.', this.remote);
    return commit;
  }

  clone(workstream?: string, ...flags: string[]) {
    return this.make(workstream, (root) => ['clone', '-q', ...flags, `file://${this.remote}`, root]);
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private make(workstream: string | undefined, args: (root: string) => string[]) {
    const root = join(this.folder, `checkout-${++this.count}`);
    new Owner(this.folder, this.folder).git(...args(root));
    return new Owner(root, this.folder, workstream);
  }
}
