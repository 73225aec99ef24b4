import { mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import Docker from 'dockerode';
import { execa } from 'execa';

/** Outside the checkout, so that the tests drive what users get, and never read the checkout's `.env`. */
async function install(folder) {
  const { stdout: tarball } = await execa('npm', ['pack', '--silent', '--pack-destination', folder]);
  writeFileSync(join(folder, 'package.json'), '{}');
  const options = ['--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund', '--silent'];
  await execa('npm', ['install', ...options, `./${tarball}`], { cwd: folder });
}

/** Saves the installation, for whoever runs one test file again and again. */
function link(folder) {
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true });
  symlinkSync(resolve('.'), join(folder, 'node_modules/daedalus'));
  symlinkSync(resolve('bin/daedalus.js'), join(folder, 'node_modules/.bin/daedalus'));
}

export default async function installPackage() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'daedalus-installed-')));
  await (process.env.TEST_LINKED ? link : install)(folder);
  process.env.TEST_INSTALL_DIR = folder;
  process.env.TEST_NPM_REGISTRY = (await execa('npm', ['config', 'get', 'registry'])).stdout;

  const hasDocker = await new Docker({ timeout: 5000 }).ping().catch(() => false);
  if (!hasDocker && process.env.CI)
    throw new Error('No Docker engine answers, and CI may not skip the Docker tests.');
  process.env.TEST_SANDBOXES = [process.platform === 'linux' && 'bubblewrap', hasDocker && 'docker']
    .filter(Boolean)
    .join();
}
