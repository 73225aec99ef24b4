import { readFileSync, writeFileSync } from 'node:fs';
import { buildProgram } from '../src/cli/program.ts';
import { packagePath } from '../src/package-root.ts';
import { withReference } from './cli-reference.ts';

const page = packagePath('docs/cli.md');
writeFileSync(page, withReference(readFileSync(page, 'utf8'), buildProgram()));
