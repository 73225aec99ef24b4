import type { Run } from './run.ts';

/** Waits until the run's edict may be built. Returns whether it was amended, and the run then has its new text. */
export async function heedEdict(run: Run): Promise<boolean> {
  const { input } = run;
  if (input.options?.edict === undefined) return false;
  for (;;) {
    const { hold, amended } = await run.insist(() =>
      run.control('Look for a dissent').checkEdict(input.id, input.intent),
    );
    if (amended) input.intent = amended;
    if (!hold) return amended !== undefined;
    await run.pause(hold);
  }
}
