import type { SandboxKind } from '../domain/run-input.ts';
import type { Secrets } from '../domain/secrets.ts';

export type Variables = Readonly<Record<string, string | undefined>>;

/** What one process knows of its set-up. Settings of a single run are resolved from it. */
export interface Config {
  /** The environment over the `.env` files. Empty values count as unset. */
  variables: Variables;
  /** Daedalus's own checkout, or the installed package. */
  checkoutDir: string;
  dataDir: string;
  configDir: string;
  /** `DAEDALUS_LOG_DIR`, or `logs` in the data folder. */
  logDir: string;
  logLevel: string;
  /** The background worker's log: `log-file` of `config.json`, or `worker.log` in the log folder. */
  logFile: string;
  /** From `config.json`. A flag, a variable and the repo's entry all come before these three. */
  debug?: boolean;
  noTmux?: boolean;
  /** A runner's name, or a persona's. */
  runner?: string;
  /** `image-prefix` of `config.json`. */
  imagePrefix?: string;
  /** `auth-token` and `auth-expiry` of `config.json`, for the web dashboard. */
  auth: { token?: string; expiryHours: number };
  /** The `--env-file`, absolute. */
  envFile?: string;
  secrets: Secrets;
  sandbox?: SandboxKind;
  images: { agent: string; qa: string; base?: string; buildNetwork?: string };
  /** How many agents and test runs a worker holds at once. */
  maxAgents: number;
  /** How many runs it works on at once. Paused ones do not count. */
  maxRuns: number;
  /** Undefined unless the user set it. */
  dailyBudgetUsd?: number;
  /** Where the worker's API listens, the URL by which others reach it, and the token that all machines share. */
  api: { host: string; port: number; url?: string; token?: string };
  temporal: { address?: string; uiUrl?: string; uiPort?: number };
}
