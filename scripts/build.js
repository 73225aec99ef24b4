import { execFileSync } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';
import { buildWeb } from './build-web.js';

// Native code, or code that reads its own files. All else is bundled, which makes commands start quickly.
const external = [
  '@anthropic-ai/bedrock-sdk',
  '@anthropic-ai/vertex-sdk',
  '@aws-sdk/*',
  'google-auth-library',
  '@temporalio/worker',
  '@temporalio/activity',
  '@secretlint/*',
  'azure-devops-node-api',
  'dockerode',
  'libsql',
  'pino',
  'prom-client',
  'terminal-kit',
  'write-file-atomic',
];
// Zod's messages in other languages are half its size, and nearly every command would parse them.
const englishOnly = {
  name: 'english-only',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};
const common = {
  plugins: [englishOnly],
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  logLevel: 'warning',
};

await rm('dist', { recursive: true, force: true });
const [workflows] = await Promise.all([
  bundleWorkflowCode({
    workflowsPath: resolve('src/workflows/index.ts'),
    // Otherwise each run in the worker's memory has a copy of its own.
    preloadModules: ['zod'],
    logger: new DefaultLogger('ERROR'),
  }),
  build({
    ...common,
    entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
    external,
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  }),
  build({
    ...common,
    entryPoints: {
      supervisor: 'src/sandbox/supervisor/main.ts',
      launcher: 'src/util/launcher/main.ts',
      mcp: 'src/mcp/main.ts',
      workbench: 'src/workbench/inside/main.ts',
      'copilot-adapter': 'src/runners/copilot/main.ts',
    },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
  }),
  buildWeb('dist/web'),
  // Every step of the native runner parses this file.
  build({ ...common, entryPoints: ['src/agent/headless/main.ts'], outfile: 'dist/native.cjs', minify: true }),
]);
await writeFile('dist/daedalus.1', execFileSync(process.execPath, ['dist/cli.js', 'man']));
// Written last: the Makefile takes this file to mean that the build is complete.
await writeFile('dist/workflows.js', workflows.code);
