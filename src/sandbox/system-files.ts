import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  chmodSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Variables } from '../config/config.ts';
import { packagePath } from '../package-root.ts';
import { digest } from '../util/digest.ts';
import type { Mount, SandboxBackend } from './backend.ts';
import { INSIDE } from './layout.ts';
import type { Volumes } from './volumes.ts';

const SUPERVISOR = `NODE_OPTIONS= NODE_EXTRA_CA_CERTS= ${INSIDE.node} ${INSIDE.system}/supervisor.cjs "$@"`;

/** With JOB set, the job is the sandbox's main process, so its exit status owes nothing to the supervisor. */
const ENTRY = `[ -n "$JOB" ] || { ${SUPERVISOR}; exit; }
mkfifo /tmp/.ready
exec 3<&0
{ READY_PIPE=/tmp/.ready ${SUPERVISOR} <&3; echo >/tmp/.ready; } &
read -r _ </tmp/.ready
script=$JOB
unset JOB
exec sh -c "$script" </dev/null >&2 3<&-
`;

const TRUST_VARIABLES = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
  'GIT_SSL_CAINFO',
];

export interface SystemFiles {
  mounts: Mount[];
  /** Makes programs trust the certificates that the host adds. */
  env: Record<string, string>;
}

/** Only certificates are taken, since a PEM file can also hold a private key. */
function hostCertificates(variables: Variables): string[] {
  return [variables.NODE_EXTRA_CA_CERTS, variables.SSL_CERT_FILE]
    .filter((file): file is string => file !== undefined && existsSync(file))
    .flatMap(
      (file) =>
        readFileSync(file, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [],
    );
}

/** It lies in the tools folder, which several data folders may share. */
export function programsVolume(volumes: Volumes, { DAEDALUS_TOOLS_DIR: tools }: Variables): string {
  return join(tools ? relative(volumes.path(''), tools) : 'tools', 'programs');
}

/** Writes what every sandbox mounts. The volume is named by its content, so running sandboxes keep theirs. */
export function ensureSystemFiles(
  volumes: Volumes,
  { uid, gid }: SandboxBackend['user'],
  variables: Variables,
): SystemFiles {
  const extra = hostCertificates(variables);
  const files = {
    'entry.sh': ENTRY,
    'supervisor.cjs': readFileSync(packagePath('dist/supervisor.cjs'), 'utf8'),
    'copilot-adapter.cjs': readFileSync(packagePath('dist/copilot-adapter.cjs'), 'utf8'),
    'native.cjs': readFileSync(packagePath('dist/native.cjs'), 'utf8'),
    'certificates.pem': `${[...new Set([...rootCertificates, ...extra])].join('\n')}\n`,
    passwd: `agent:x:${uid}:${gid}::${INSIDE.home}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `agent:x:${gid}:\nnogroup:x:65534:\n`,
    hosts: '127.0.0.1 localhost sandbox\n::1 ip6-localhost\n',
  };
  const volume = `system/${digest(files)}`;
  const folder = volumes.path(volume);
  if (!existsSync(folder)) {
    mkdirSync(dirname(folder), { recursive: true });
    const draft = mkdtempSync(`${folder}-`);
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(draft, name), text);
      chmodSync(join(draft, name), 0o644);
    }
    chmodSync(draft, 0o755);
    renameSync(draft, folder);
  }
  const programs = programsVolume(volumes, variables);
  // One that exists may be another user's.
  if (mkdirSync(volumes.path(programs), { recursive: true })) chmodSync(volumes.path(programs), 0o755);
  const trusted = extra.length > 0 ? TRUST_VARIABLES : [];
  return {
    mounts: [
      { volume, target: INSIDE.system },
      { volume: programs, target: INSIDE.programs },
      ...['passwd', 'group', 'hosts'].map((name) => ({
        volume: `${volume}/${name}`,
        target: `/etc/${name}`,
      })),
    ],
    env: Object.fromEntries(trusted.map((name) => [name, `${INSIDE.system}/certificates.pem`])),
  };
}
