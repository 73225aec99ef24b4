import type { RunSettings } from '../domain/run-input.ts';
import type { Environment } from '../sandbox/backend.ts';
import type { Persona } from '../steps/personas.ts';

/** All that was decided about a session before its keeper starts. It holds no key of the model's. */
export interface SessionPlan extends Pick<RunSettings, 'limits' | 'egress' | 'model' | 'dailyBudgetUsd'> {
  /** A UUID, which a new conversation takes too. */
  id: string;
  project: string;
  /** With no link in it. */
  folder: string;
  environment: Environment;
  /** Null under bubblewrap. */
  target: string | null;
  runner: 'claude' | 'copilot';
  persona?: Persona;
  /** With it, there is no terminal. */
  prompt?: string;
  resume?: string;
  metered: boolean;
  budgetUsd?: number;
  debug: boolean;
  display: boolean;
  dind: boolean;
  inTmux: boolean;
}

/** How a session ended. */
export interface Outcome {
  /** The agent program's. */
  exit_code: number;
  /** Why it did not start, or what it last printed as it failed. */
  error?: string;
  bad_input?: boolean;
  /** What `--resume` takes. */
  resume_id?: string;
  notes: string[];
}

/** The name under which `daedalus cost` shows it. */
export function runNameOf(id: string): string {
  return `open-${id.slice(0, 8)}`;
}

export const LATEST_CONVERSATION = 'last';
