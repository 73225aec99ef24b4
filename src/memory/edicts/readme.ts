import { readFileSync } from 'node:fs';
import { packagePath } from '../../package-root.ts';

/** What `init --edicts` writes to docs/edicts/README.md. */
export function edictsReadme(): string {
  return readFileSync(packagePath('agents/templates/edicts-readme.md'), 'utf8');
}
