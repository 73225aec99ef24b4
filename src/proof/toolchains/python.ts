import { z } from 'zod';
import type { RepoFiles } from '../toolchain.ts';
import {
  HOME,
  inTurn,
  matching,
  printOrigins,
  probe,
  quote,
  readAll,
  readManifest,
  readText,
} from './detector.ts';
import type { Toolchain } from './detector.ts';
import { choosePythonTest } from './python-tests.ts';

export const VENV = `${HOME}/.venv`;
const UV_VENV = `${HOME}/.uv`;
const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|uv\.(lock|toml)|\.python-version)$/;
const REQUIREMENTS = /(^|\/)([\w.-]*(requirements|constraints)[\w.-]*|requirements\/[\w.-]+)\.(txt|in)$/;
const INSTALLED_REQUIREMENTS =
  /^(tests?\/)?((dev|tests?|testing)[-_.])?requirements([-_./](base|common|dev|development|tests?|testing))?\.txt$/;

const table = z.record(z.string(), z.unknown());
const poetrySchema = z.object({
  'package-mode': z.boolean().default(true),
  dependencies: table.default({}),
  'dev-dependencies': table.default({}),
  group: z.record(z.string(), z.object({ dependencies: table.default({}) })).default({}),
});
const uvSchema = z.object({
  package: z.boolean().optional(),
  'index-url': z.string().optional(),
  index: z.array(z.object({ url: z.string(), default: z.boolean().optional() })).optional(),
});
const pyprojectSchema = z.object({
  project: z.object({ 'optional-dependencies': table.default({}) }).optional(),
  'build-system': table.optional(),
  'dependency-groups': table.default({}),
  tool: z.object({ uv: uvSchema.optional(), poetry: poetrySchema.optional() }).default({}),
});
type Pyproject = z.infer<typeof pyprojectSchema>;

const COMMON = {
  image: { kind: 'qa' },
  programs: ['python3'],
  commands: ['python', 'pip', 'pip3', 'pytest', 'uv', 'tox'],
  artefacts: [
    '__pycache__/',
    '*.pyc',
    '.pytest_cache/',
    '*.egg-info/',
    '.coverage',
    '.hypothesis/',
    '.venv/',
  ],
  env: {
    PATH: `${VENV}/bin:${UV_VENV}/bin`,
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    UV_PROJECT_ENVIRONMENT: VENV,
    // A cached file is judged by its source's size and time, which two commits can share.
    PYTHONDONTWRITEBYTECODE: '1',
  },
} satisfies Partial<Toolchain>;

const PIP_INSTALL = `${VENV}/bin/python -m pip install --quiet`;
const HAS_PYTEST = `${VENV}/bin/python -c 'import pytest' 2>/dev/null`;
// Downloads come from another host than the index, which only a real download shows.
const PIP_PROBE =
  'python3 -m pip download --quiet --no-deps --no-cache-dir --only-binary :all: --retries 0 --timeout 10 --dest "$scratch" iniconfig >/dev/null 2>&1';

export async function detectPython(files: RepoFiles, ownCommands: string): Promise<Toolchain | undefined> {
  const requirements = matching(files, INSTALLED_REQUIREMENTS);
  const own = matching(files, MANIFEST);
  const pyproject = await readManifest(files, 'pyproject.toml', pyprojectSchema);
  const hasSetupScript = own.includes('setup.py');
  const locked = own.includes('uv.lock');
  const { project, tool } = pyproject;
  const groups = forTests(Object.keys(pyproject['dependency-groups']));
  if (!project && !tool.poetry && !hasSetupScript && requirements.length + groups.length === 0)
    return undefined;

  const usesUv = locked || tool.uv !== undefined || own.includes('uv.toml');
  const isPackage =
    tool.uv?.package !== false &&
    tool.poetry?.['package-mode'] !== false &&
    (hasSetupScript ||
      (Boolean(project ?? tool.poetry) &&
        Boolean(pyproject['build-system'] ?? matching(files, /^src\/.*\.py$/)[0])));
  const extras = forTests(
    project ? Object.keys(project['optional-dependencies']) : await setuptoolsExtras(files),
  );
  const selection = [...extras.map((name) => `--extra ${name}`), ...groups.map((name) => `--group ${name}`)];
  const wanted = [
    ...requirements.map((path) => `-r ${quote(path)}`),
    ...(isPackage ? [`-e ${quote(extras.length > 0 ? `.[${extras.join(',')}]` : '.')}`] : []),
    ...(!isPackage && project ? [dependenciesOnly(usesUv, extras)] : []),
    ...groups.map((name) => `--group ${name}`),
    ...poetryPackages(pyproject, isPackage),
  ].join(' ');
  const install = usesUv ? `uv pip install --quiet --python ${VENV}` : PIP_INSTALL;
  const ownIndex = tool.uv?.index?.find((index) => index.default)?.url ?? tool.uv?.['index-url'];
  const tests = await choosePythonTest(files);
  const manifests = [
    ...new Set([...own, ...matching(files, REQUIREMENTS), ...matching(files, /\/pyproject\.toml$/)]),
  ];
  const declared = await readAll(files, [...own, ...matching(files, REQUIREMENTS)]);
  const installsLocal = /^(-e|--editable|\.{1,2}(\/|\[|\s*$))|@ *file:|\b(editable|directory|path) = "/m.test(
    declared,
  );
  return {
    ...COMMON,
    ...tests,
    name: usesUv ? 'uv' : 'pip',
    bootstrap: usesUv
      ? {
          provides: ['uv'],
          command: `{ command -v uv >/dev/null || { python3 -m venv ${UV_VENV} && ${UV_VENV}/bin/pip install --quiet uv; }; }`,
        }
      : { provides: [...COMMON.programs, ...COMMON.commands], command: makeVenv('') },
    setup: inTurn(
      // `--locked` would refuse a lockfile that was made against another index than a mirror's.
      locked && ['uv sync --frozen --all-packages', ...selection].join(' '),
      usesUv && !locked && `uv venv --quiet --allow-existing ${VENV}`,
      !usesUv && groups.length > 0 && `${PIP_INSTALL} 'pip>=25.1'`,
      !locked && wanted !== '' && `${install} ${wanted}`,
      `${tests.test} ${ownCommands}`.includes('pytest') && `{ ${HAS_PYTEST} || ${install} pytest; }`,
    ),
    setupOnlyFetches: !isPackage && !installsLocal,
    manifests,
    // The host's setting arrives as this variable, which would outrank the repo's file.
    env: { ...COMMON.env, ...(ownIndex && { UV_DEFAULT_INDEX: ownIndex }) },
    artefacts: [
      ...COMMON.artefacts,
      ...(isPackage ? ['/build/'] : []),
      ...(usesUv && !locked ? ['/uv.lock'] : []),
    ],
    registryProbe: probe(
      printOrigins(declared, /(?:index-url|find-links|^-[if]|\bregistry|\burl)[ =]+"?(http[^\s"]+)/gm),
      PIP_PROBE,
    ),
  };
}

/** Python files and no manifest. The system's packages serve, until a requirements file appears. */
export async function detectBarePython(files: RepoFiles): Promise<Toolchain | undefined> {
  if (matching(files, /\.py$/).length === 0) return undefined;
  const venv = makeVenv('--system-site-packages ');
  return {
    ...COMMON,
    ...(await choosePythonTest(files)),
    name: 'Python',
    bootstrap: { provides: ['pip', 'pip3', 'python'], command: venv },
    setup: inTurn(
      `if [ -f requirements.txt ]; then ${venv} && ${PIP_INSTALL} -r requirements.txt; fi`,
      `{ python3 -c 'import pytest' 2>/dev/null || { ${venv} && ${PIP_INSTALL} pytest; }; }`,
    ),
    setupOnlyFetches: true,
    manifests: ['requirements.txt'],
    registryProbe: probe(PIP_PROBE),
  };
}

function makeVenv(flags: string): string {
  return `{ [ -d ${VENV} ] || python3 -m venv ${flags}${VENV}; }`;
}

/** Development extras bring linters and documentation tools, so they serve only where none is for tests. */
function forTests(names: string[]): string[] {
  const tests = names.filter((name) => /^test(s|ing)?$/.test(name));
  return tests.length > 0 ? tests : names.filter((name) => /^dev(elop(ment)?)?$/.test(name));
}

async function setuptoolsExtras(files: RepoFiles): Promise<string[]> {
  const script = (await readText(files, 'setup.py')).split('extras_require').slice(1).join('');
  const section = (await readText(files, 'setup.cfg')).split('[options.extras_require]')[1]?.split('\n[')[0];
  const keys = [...script.matchAll(/["'](\w+)["']\s*:/g), ...(section ?? '').matchAll(/^(\w+) *=/gm)];
  return [...new Set(keys.map(([, name = '']) => name))];
}

/** An application is not built. Its list is read when `setup` runs, so that a new dependency is seen. */
function dependenciesOnly(usesUv: boolean, extras: string[]): string {
  if (usesUv) return ['-r pyproject.toml', ...extras.map((name) => `--extra ${name}`)].join(' ');
  const lists = [
    'p.get("dependencies", [])',
    ...extras.map((name) => `p["optional-dependencies"]["${name}"]`),
  ];
  const script = `import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; print("\\n".join(${lists.join(' + ')}))`;
  return `-r "$(list=$(mktemp) && python3 -c '${script}' >"$list" && echo "$list")"`;
}

/** pip reads neither Poetry's groups nor its version ranges. */
function poetryPackages({ tool: { poetry } }: Pyproject, isPackage: boolean): string[] {
  if (!poetry) return [];
  const tables = [
    isPackage ? {} : poetry.dependencies,
    poetry['dev-dependencies'],
    ...forTests(Object.keys(poetry.group)).map((name) => poetry.group[name]?.dependencies ?? {}),
  ];
  return tables
    .flatMap((dependencies) => Object.entries(dependencies))
    .filter(
      ([name, range]) =>
        name !== 'python' && /^\w/.test(name) && !/"(path|git|url)"/.test(JSON.stringify(range)),
    )
    .map(([name]) => quote(name));
}
