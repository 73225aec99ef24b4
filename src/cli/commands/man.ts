import type { Command } from 'commander';
import type { Call } from '../context.ts';
import { manPage } from '../reference/man-page.ts';
import { print } from '../terminal.ts';

export default function man({ options }: Call, program: Command): void {
  const page = manPage(program);
  print(options.json, { page }, () => page);
}
