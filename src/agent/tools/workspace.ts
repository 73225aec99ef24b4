import { realpathSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { resolvePath } from '@anthropic-ai/sdk/tools/agent-toolset/node';

/** The folder that file tools work in. */
export class Workspace {
  readonly root: string;

  constructor(
    folder: string,
    private readonly alsoAllowed: string[] = [],
  ) {
    this.root = realpathSync(folder);
  }

  /** The real path, with every link followed. Throws if that is outside. */
  async resolve(path: string): Promise<string> {
    try {
      return await resolvePath({ workdir: this.root, allowedRoots: this.alsoAllowed }, path);
    } catch (error) {
      throw new Error(`${path} is refused: ${(error as Error).message.replace('resolvePath: ', '')}`, {
        cause: error,
      });
    }
  }

  /** How a real path is shown. */
  nameOf(real: string): string {
    const name = relative(this.root, real);
    return name.split(sep)[0] === '..' ? real : name || '.';
  }
}
