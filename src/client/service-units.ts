import type { Variables } from '../config/config.ts';

export interface Launch {
  name: string;
  argv: string[];
  env: Variables;
  logFile: string;
}

const RESTART_SECONDS = 10;

function variablesOf(env: Variables): [string, string][] {
  return Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
}

/** systemd reads `%` as the start of a specifier everywhere, and C's escapes inside quotes. */
function quoted(text: string): string {
  return JSON.stringify(text).replaceAll('%', '%%');
}

export function systemdUnit({ argv, env, logFile }: Launch): string {
  return `[Unit]
Description=Daedalus worker
StartLimitIntervalSec=300
StartLimitBurst=10

[Service]
ExecStart=${argv.map((word, index) => quoted(index > 0 ? word.replaceAll('$', '$$$$') : word)).join(' ')}
${variablesOf(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
StandardOutput=append:${logFile.replaceAll('%', '%%')}
Restart=on-failure
RestartSec=${RESTART_SECONDS}
# Sandboxes and the embedded Temporal server outlive the worker.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

function tag(name: string, text: string): string {
  return `<${name}>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</${name}>`;
}

export function launchdPlist({ name, argv, env, logFile }: Launch): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${tag('string', name)}
  <key>ProgramArguments</key>
  <array>
${argv.map((word) => `    ${tag('string', word)}`).join('\n')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${variablesOf(env)
  .map(([key, value]) => `    ${tag('key', key)}${tag('string', value)}`)
  .join('\n')}
  </dict>
  <key>StandardOutPath</key>${tag('string', logFile)}
  <key>StandardErrorPath</key>${tag('string', logFile)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>
  <!-- Sandboxes and the embedded Temporal server outlive the worker. -->
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
}
