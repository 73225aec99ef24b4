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

const UNMETERED =
  'This session is unmetered: the agent uses its own login, so no budget applies and `daedalus cost` does not see it. Type /login in it once.';
const DIND_WARNING =
  'Warning: with --dind the agent controls your Docker engine. That is as good as root on this machine: it can read your keys and change any file, and the sandbox no longer protects you.';
const DISPLAY_WARNING =
  'Warning: with --display under X11, the agent can see your other windows and type into them.';

export function warningsOf({
  metered,
  dind,
  display,
}: Pick<SessionPlan, 'metered' | 'dind' | 'display'>): string[] {
  return [!metered && UNMETERED, dind && DIND_WARNING, display && DISPLAY_WARNING].filter(
    (text) => text !== false,
  );
}
