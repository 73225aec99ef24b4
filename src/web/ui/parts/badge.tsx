import type { ReactNode } from 'react';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'plain';

const STATES: [Tone, RegExp][] = [
  ['good', /^(done|passed|pass|green|met|merged|delivered|active)$/],
  ['bad', /^(failed|block|red|not met|critical|blocker|weakened|unreachable|unregistered)$/],
  ['warn', /^(needs you|advisory|escalate|major|unproven|paused|skipped|review|asking)$/],
  [
    'busy',
    /^(starting|planning|executing|testing|reviewing|fixing|pushing|running|in progress|monitoring|watching|working|judging)$/,
  ],
];

export function wordsFor(state: string): string {
  return state === 'awaiting_hitl' ? 'needs you' : state.toLowerCase().replaceAll('_', ' ');
}

export function toneOf(state: string): Tone {
  return STATES.find(([, pattern]) => pattern.test(wordsFor(state)))?.[0] ?? 'plain';
}

export function Badge({ state, tone = toneOf(state) }: { state: string; tone?: Tone }): ReactNode {
  return <span className={`badge ${tone}`}>{wordsFor(state)}</span>;
}
