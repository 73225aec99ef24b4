import { randomBytes } from 'node:crypto';
import { chmod } from 'node:fs/promises';
import { readSettingsFile, settingsFile } from '../config/read-settings.ts';
import { writeSettings } from '../memory/edit-settings.ts';
import type { Session } from './session.ts';

export interface AccessToken {
  token: string;
  /** Where it is kept. */
  file: string;
  isNew: boolean;
}

/** The dashboard's token, which is made on first use. */
export async function ensureAccessToken({ config }: Session): Promise<AccessToken> {
  const file = settingsFile(config.configDir);
  const known = readSettingsFile(config.configDir)['auth-token'];
  if (known) return { token: known, file, isNew: false };
  const token = randomBytes(24).toString('hex');
  // The file may have been there, for all to read, while it held no secret.
  await chmod(file, 0o600).catch(() => undefined);
  await writeSettings(file, { 'auth-token': token });
  return { token, file, isNew: true };
}
