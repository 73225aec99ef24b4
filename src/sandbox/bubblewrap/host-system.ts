import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { isWithin } from '../../config/paths.ts';
import { INSIDE } from '../layout.ts';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store'];
const SYSTEM_PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];

/** The parts of /etc that programs need. The rest can hold keys. */
const ETC =
  /^(alternatives|ld\.so\..*|localtime|timezone|os-release|services|protocols|mime\.types|fonts|ca-certificates|crypto-policies|java.*|maven|python3.*)$/;
const ETC_CERTIFICATES = ['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/ca-trust', 'pki/tls/certs'];
/** Package manager settings inside a toolchain's folder, where people also keep tokens. */
const CREDENTIAL_FILES = ['etc/npmrc', 'pip.conf', '.condarc'];

const PROGRAMS = 'node npm pnpm yarn bun python3 uv go cargo java mvn gradle dotnet make git'.split(' ');
/** Version managers put a shim on the PATH, so these are asked where they really are. */
const LOCATORS: Record<string, string> = {
  node: 'node -p process.execPath',
  python3: `python3 -c 'import sys; print(sys.base_prefix + "/bin/python3")'`,
  go: 'echo "$(go env GOROOT)/bin/go"',
  cargo: 'echo "$(rustc --print sysroot)/bin/cargo"',
};

const MANAGERS = ['asdf', 'mise', 'volta', 'nodenv', 'jenv', 'pyenv'];
const SHIM = /\/shims\/[^/]+$|\/(volta-shim|mise|rustup|snap)$/;

function resolved(folders: string[]): string[] {
  return folders.filter(existsSync).map((folder) => realpathSync(folder));
}

function isSystem(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => isWithin(folder, path));
}

/** The program's own installation, or the file alone where it lies among the user's own files. */
function installationOf(program: string, home: string): string {
  const npmPackage = /^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/.exec(program)?.[0];
  if (npmPackage) return npmPackage;
  const folder = dirname(program);
  const root = basename(folder) === 'bin' ? dirname(folder) : folder;
  const has = (name: string): boolean => existsSync(join(root, name));
  const shared = resolved([home, join(home, '.local')]).some((kept) => isWithin(root, kept));
  if (shared || has('.git') || has('.env')) return program;
  return has('shared/Microsoft.NETCore.App') || (root !== folder && has('lib')) ? root : program;
}

/** What of the host a bubblewrap sandbox sees: system folders and toolchains, read-only. */
export class HostSystem {
  private readonly located = new Map<string, Promise<string>>();

  constructor(
    private readonly hostPath: string,
    /** Never shown, even where they lie inside a folder that is. */
    private readonly privateFolders: string[],
    private readonly home = homedir(),
  ) {}

  /** Options for `bwrap`, and the programs that they bring. */
  async describe(claude: string): Promise<{ options: string[]; programs: string[] }> {
    const found = await Promise.all(PROGRAMS.map(async (name) => ({ name, path: await this.locate(name) })));
    const programs = found.flatMap(({ name, path }) => (path ? [{ name, path }] : []));
    const own = programs.filter(({ path }) => !isSystem(path));
    const paths = [process.execPath, ...own.map(({ path }) => path)].filter((path) => !isSystem(path));
    const roots = [...new Set(paths.map((path) => installationOf(path, this.home)))];
    const folders = [...new Set(own.map(({ path }) => dirname(path)))];
    const shown = [...SYSTEM_FOLDERS, ...roots];
    const hidden = resolved([this.home, ...this.privateFolders]).filter((kept) =>
      shown.some((folder) => isWithin(folder, kept)),
    );
    // A toolchain can lie in a hidden folder and the other way round, so outer folders are mounted first.
    const layers = [
      ...roots.map((root) => ['--ro-bind', root, root]),
      ...hidden.map((folder) => ['--tmpfs', folder]),
    ].sort((one, other) => one[1]!.length - other[1]!.length);
    const options = [
      ...SYSTEM_FOLDERS.filter(existsSync).map((folder) =>
        lstatSync(folder).isSymbolicLink()
          ? ['--symlink', readlinkSync(folder), folder]
          : ['--ro-bind', folder, folder],
      ),
      ...[...readdirSync('/etc').filter((name) => ETC.test(name)), ...ETC_CERTIFICATES].map((name) => {
        return ['--ro-bind-try', `/etc/${name}`, `/etc/${name}`];
      }),
      ...layers,
      ...hidden.map((folder) => ['--remount-ro', folder]),
      ...['/usr', '/usr/local', ...roots]
        .flatMap((root) => CREDENTIAL_FILES.map((file) => join(root, file)))
        .filter((file) => existsSync(file) && lstatSync(file).isFile())
        .map((file) => ['--dev-bind', '/dev/null', file]),
      ...own.map(({ name, path }) => ['--symlink', path, `/daedalus/bin/${name}`]),
      ['--symlink', process.execPath, INSIDE.node],
      ['--ro-bind', claude, INSIDE.claude],
      ['--setenv', 'PATH', ['/daedalus/bin', ...folders, ...SYSTEM_PATH].join(':')],
    ].flat();
    return { options, programs: programs.map(({ path }) => path) };
  }

  private async locate(name: string): Promise<string | undefined> {
    const onPath = which.sync(name, { path: this.hostPath, nothrow: true });
    if (!onPath) return undefined;
    const real = realpathSync(onPath);
    const shim = SHIM.test(real) || SHIM.test(onPath);
    if (!shim && (!LOCATORS[name] || isSystem(real))) return real;
    if (!this.located.has(onPath)) {
      const locator = LOCATORS[name] ?? MANAGERS.map((manager) => `${manager} which ${name}`).join(' || ');
      const env = { PATH: this.hostPath, HOME: this.home };
      const asked = execa('sh', ['-c', locator], { cwd: '/', env, stdin: 'ignore', reject: false });
      this.located.set(
        onPath,
        asked.then(({ stdout }) => stdout),
      );
    }
    const path = await this.located.get(onPath);
    return path && existsSync(path) ? realpathSync(path) : undefined;
  }
}
