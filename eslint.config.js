import js from '@eslint/js';
import tseslint from 'typescript-eslint';

const adapters = [
  'autonomous',
  'forges',
  'gateway',
  'git',
  'mcp',
  'notify',
  'proof',
  'release',
  'runners',
  'sandbox',
  'skills',
  'steps',
  'store',
  'temporal',
  'workbench',
];

/** Forbids the files of one layer to import the named folders. Types may cross where `types` lists them. */
function layer(folders, forbidden, { types = [], packages } = {}) {
  const into = (names) => `^(\\.\\./)+(${names.join('|')})/`;
  const message = 'Imports point one way: see docs/architecture.md.';
  const patterns = [{ regex: into(forbidden), message }];
  if (types.length > 0) patterns.push({ regex: into(types), allowTypeImports: true, message });
  if (packages) patterns.push({ regex: packages, message: 'This layer does no I/O.' });
  return {
    files: folders.map((folder) => `src/${folder}/**`),
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

export default tseslint.config(
  { ignores: ['dist/', 'examples/', 'tests/**/fixtures/'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      'no-undef': 'off',
      '@typescript-eslint/no-unused-vars': [
        'error',
        { ignoreRestSiblings: true, varsIgnorePattern: '^_', argsIgnorePattern: '^_' },
      ],
    },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  layer(['domain'], [...adapters, 'activities', 'cli', 'client', 'config', 'worker', 'workflows'], {
    packages: '^(node:|@temporalio/)',
  }),
  layer(['workflows'], [...adapters, 'cli', 'client', 'config', 'worker'], {
    types: ['activities'],
    packages: '^node:',
  }),
  layer([...adapters, 'config', 'util'], ['activities', 'cli', 'client', 'worker', 'workflows']),
  layer(['activities'], ['cli', 'client', 'worker', 'workflows']),
  layer(['worker'], ['cli', 'client']),
  layer(['client'], ['activities', 'cli', 'worker'], { types: ['workflows'] }),
  layer(['cli', 'tui'], [...adapters, 'activities', 'workflows'], { types: ['worker'] }),
  layer(['web'], [...adapters, 'activities', 'cli', 'worker', 'workflows']),
);
