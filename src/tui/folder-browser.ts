import { basename, dirname, join } from 'node:path';
import { color } from '../cli/terminal.ts';
import { ensureSubfolder, listFolders } from '../client/folders.ts';
import { prompt } from './dialogs.ts';
import { wrap } from './layout.ts';
import { List } from './scroll.ts';
import type { Binding, Host, Size, View } from './view.ts';

const HERE = '.';

/** Its first row is the folder itself, so `s` always takes the row under the cursor. */
export class FolderBrowser implements View {
  private names = [HERE];
  private readonly list = new List(() => this.names, String, [
    {
      title: 'FOLDER',
      width: 1,
      grows: true,
      text: (name) => (name === HERE ? '. (this folder)' : `${name}/`),
    },
  ]);

  constructor(
    private readonly host: Host,
    private readonly title: string,
    private folder: string,
    private readonly onSelect: (folder: string) => Promise<string>,
  ) {
    this.enter(folder);
  }

  bindings(): Binding[] {
    const { host, folder } = this;
    const chosen = join(folder, this.list.chosen()!);
    const create = (): void =>
      prompt(host, { question: `Name a new folder in ${folder}:`, doing: 'Creating' }, (name) => {
        ensureSubfolder(folder, name);
        this.show(folder, name);
      });
    const select = async (): Promise<void> => {
      if (await host.act(`Registering ${basename(chosen)}`, () => this.onSelect(chosen))) host.close(this);
    };
    return [
      { names: ['enter', 'right'], hint: ['Enter', 'open'], run: () => this.enter(chosen) },
      { names: ['backspace', 'left'], hint: ['Backspace', 'up'], run: () => this.enter(dirname(folder)) },
      { names: ['s'], hint: ['s', 'select'], run: () => void select() },
      { names: ['c'], hint: ['c', 'new folder'], run: create },
      ...this.list.bindings(),
    ];
  }

  rows({ width, height }: Size): string[] {
    const head = [...wrap(this.title, width).map(color.bold), ...wrap(this.folder, width)];
    const kept = head.slice(0, Math.floor(height / 2));
    return [...kept, ...this.list.rows({ width, height: height - kept.length })];
  }

  private enter(folder: string): void {
    void this.host.act('Opening', () => this.show(folder, HERE));
  }

  private show(folder: string, chosen: string): void {
    this.names = [HERE, ...listFolders(folder)];
    this.folder = folder;
    this.list.choose(chosen);
  }
}
