import { condition, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import { type ForemanMemory, type ForemanSettings, type Orders, ORDERS_SIGNAL } from '../domain/foreman.ts';
import { type Answer, SIGNALS } from '../domain/protocol.ts';
import { carryOn } from './carry-on.ts';
import { Foreman } from './foreman-rounds.ts';

/** Each look names every project, so a history is kept to a few dozen of them. */
const EVENTS_IN_A_HISTORY = 500;

/** Follows a programme for as long as there is one, and carries each upstream's changes downstream. */
export async function foremanWorkflow(
  { settings, ...first }: Orders & { settings: ForemanSettings },
  carried?: ForemanMemory,
): Promise<void> {
  const memory = carried ?? { mode: 'stopped', members: {}, sights: {}, problems: {}, log: [] };
  // Signals only queue, so nothing changes in the middle of a round.
  const orders: Orders[] = carried ? [] : [first];
  const answers: Answer[] = [];
  let woken = false;
  const wake = (): void => void (woken = true);
  setHandler(defineSignal<[Orders]>(ORDERS_SIGNAL), (given) => void orders.push(given));
  setHandler(defineSignal<[Answer]>(SIGNALS.answer), (answer) => void answers.push(answer));
  const hasMail = (): boolean => orders.length + answers.length > 0;

  let foreman = new Foreman(settings, memory, wake);
  for (;;) {
    woken = false;
    const taken = orders.splice(0);
    const wasStopped = memory.mode === 'stopped';
    for (const { mode, settings: renewed } of taken) {
      if (mode === 'ended') return;
      if (mode && !(mode === 'once' && memory.mode === 'running')) memory.mode = mode;
      if (renewed) foreman = foreman.renewed(renewed);
    }
    // The keys of one that shows as stopped are swept away, and a first look can be long.
    if (wasStopped) await foreman.publish();
    if (memory.mode !== 'stopped')
      await foreman.round(answers, {
        hurried: taken.some(({ cascade }) => cascade),
        isStopping: () => orders.some(({ mode }) => mode === 'stopped' || mode === 'ended'),
      });
    else answers.length = 0;
    memory.ordersDone = taken.at(-1)?.key ?? memory.ordersDone;
    await foreman.publish();

    if (memory.mode === 'stopped') await condition(hasMail);
    else await condition(() => woken || hasMail(), foreman.restMs);
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    if (!hasMail() && (continueAsNewSuggested || historyLength > EVENTS_IN_A_HISTORY))
      await carryOn<typeof foremanWorkflow>({ key: '', settings: foreman.settings }, memory);
  }
}
