import type { Readable, Writable } from 'node:stream';
import type { RunSettings, SandboxKind } from '../domain/run-input.ts';
import type { Stage } from './docker/stages.ts';

export type ImageChoice =
  | { kind: 'agent' | 'qa' }
  | { kind: 'named'; name: string; anew?: boolean }
  /** Tagged `repository:name`. `anew` builds this one stage again, without the engine's cache. */
  | { kind: 'stage'; name: string; stage: Stage; repository: (stage: string) => string; anew?: boolean }
  /** `context` yields a tar archive, and `inputs` changes whenever that archive would. */
  | { kind: 'dockerfile'; dockerfile: string; inputs: string; context: () => Readable; anew?: boolean };

/** The system that sandboxes of one repo start from. It is saved with the run, so it is plain data. */
export interface Environment {
  backend: SandboxKind;
  /** Changes when the system does, which voids what was cached on it. */
  id: string;
  /** For people. */
  name: string;
  /** The back end's own: an image and a volume, or mount options. */
  detail: string[];
}

export interface Mount {
  /** See `Volumes`. */
  volume: string;
  target: string;
  writable?: boolean;
}

/** A folder, file or socket of the user's own. Only a session that a person opens has any. */
export interface HostMount extends Omit<Mount, 'volume'> {
  hostPath: string;
}

/** A sandbox has no network, no capabilities and no root. It can write to `/tmp` and its writable mounts. */
export interface SandboxSpec {
  name: string;
  environment: Environment;
  mounts: (Mount | HostMount)[];
  /** Runs it as the back end's `caller`, so that what it writes is the user's, and in these groups too. */
  asCaller?: { groups: number[] };
  limits: RunSettings['limits'];
  argv: string[];
  env: Record<string, string>;
}

/** A sandbox's standard input and output. Closing it leaves the sandbox running. */
export interface Stdio {
  input: Writable;
  output: Readable;
  close(): void;
}

export interface Exit {
  code: number;
  outOfMemory: boolean;
}

export interface ForegroundSandbox extends Stdio {
  errors: Readable;
  exit: Promise<Exit>;
  /** Ends this very sandbox, and never a later one that has taken its name. */
  remove(): Promise<void>;
}

export interface SandboxBackend {
  readonly kind: SandboxKind;
  /** Whether it enforces a sandbox's limits on memory, CPU and processes. */
  readonly limited: boolean;
  /** The account that sandboxes run as, seen from the inside. */
  readonly user: { uid: number; gid: number };
  /** The account of this process, seen from the inside. */
  readonly caller: { uid: number; gid: number };
  /** Builds, pulls or finds the system. Safe to repeat. */
  ensureEnvironment(image: ImageChoice, report: (text: string) => void): Promise<Environment>;
  /** Lets sandboxes write to a volume that the worker made. */
  handOver(volume: string): Promise<void>;
  /** Starts a sandbox that outlives the worker, in place of any other of that name. */
  start(spec: SandboxSpec): Promise<Stdio>;
  /** Undefined when no such sandbox is running. */
  attach(name: string): Promise<Stdio | undefined>;
  /** Starts a sandbox whose exit status matters, in place of any other of that name. */
  run(spec: SandboxSpec): Promise<ForegroundSandbox>;
  ranOutOfMemory(name: string): Promise<boolean>;
  /** Ends every process of the sandbox. Volumes stay. */
  remove(name: string): Promise<void>;
  /** This host's sandboxes, running or not. */
  list(): Promise<string[]>;
}
