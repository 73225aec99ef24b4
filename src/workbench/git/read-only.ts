import { mkdirSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isFolder, isWithin, resolvePath } from '../../config/paths.ts';
import { InputError } from '../../domain/errors.ts';
import { kindOf } from './find-repos.ts';
import { type GitSetting, lastValue } from './settings.ts';

/** An installed hook runs what these list. */
const HOOK_MANAGERS = /^(\.pre-commit-config\.yaml|\.?lefthook(-local)?\.(ya?ml|toml|json)|\.huskyrc.*)$/;
const MAX_LINKS = 40;

/** The parts of the user's folder that the host's git takes programs or settings from. */
export class ReadOnlyPaths {
  readonly paths: string[] = [];
  /** Made here, since only what exists can be mounted. Inner ones last. */
  readonly placeholders: string[] = [];

  constructor(
    private readonly folder: string,
    /** Real git folders, which the sandbox does not see at all. */
    private readonly hidden: string[],
    private readonly home: string,
  ) {}

  covers(path: string): boolean {
    return this.paths.some((kept) => isWithin(kept, path));
  }

  add(written: string, kind: 'file' | 'folder'): void {
    const path = this.follow(written);
    if (!this.isExposed(path)) return;
    if (path === this.folder)
      throw new InputError(`Git takes hooks or settings from ${path} itself, so no agent may write there.`);
    this.ensure(path, kind);
    this.paths.push(path);
  }

  addFor(tree: string, commonDir: string, settings: GitSetting[]): void {
    const hooksPath = resolvePath(
      lastValue(settings, 'core.hookspath') ?? join(commonDir, 'hooks'),
      tree,
      this.home,
    );
    // Husky's own hooks call the user's, which lie one folder up.
    if (basename(hooksPath) === '_') this.add(dirname(hooksPath), 'folder');
    this.add(hooksPath, 'folder');
    const hooks = isFolder(hooksPath)
      ? readdirSync(hooksPath).filter((name) => !name.endsWith('.sample'))
      : [];
    for (const name of hooks) this.add(join(hooksPath, name), 'file');
    for (const name of hooks.length > 0 ? readdirSync(tree) : [])
      if (HOOK_MANAGERS.test(name)) this.add(join(tree, name), 'file');
    for (const { key, value, file } of settings) {
      if (!file) continue;
      this.add(file, 'file');
      if (/^include(if\..+)?\.path$/.test(key))
        this.add(resolvePath(value, dirname(file), this.home), 'file');
      if (key === 'init.templatedir' && value) this.add(resolvePath(value, tree, this.home), 'folder');
    }
  }

  private isExposed(path: string): boolean {
    return (
      isWithin(this.folder, path) && !this.covers(path) && !this.hidden.some((each) => isWithin(each, path))
    );
  }

  /** Where the path leads, whether or not that exists. A mount cannot hold a link in place. */
  private follow(path: string, depth = 0): string {
    if (path === dirname(path)) return path;
    const direct = join(this.follow(dirname(path), depth), basename(path));
    const kind = kindOf(direct);
    if (kind !== 'link' || depth > MAX_LINKS) return direct;
    if (this.isExposed(direct)) {
      throw new InputError(
        `Git reaches hooks, settings or a submodule through the link ${direct}, which an agent could point elsewhere. Put the real thing in its place, or give git its real path.`,
      );
    }
    return this.follow(resolve(dirname(direct), readlinkSync(direct)), depth + 1);
  }

  private ensure(path: string, kind: 'file' | 'folder'): void {
    if (kindOf(path)) return;
    this.ensure(dirname(path), 'folder');
    if (kind === 'file') writeFileSync(path, '');
    else mkdirSync(path);
    this.placeholders.push(path);
  }
}
