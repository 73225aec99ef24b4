import { InputError } from '../domain/errors.ts';
import {
  ACTIONS,
  blankStatus,
  FOREMAN_WORKFLOW,
  type ForemanOptions,
  type ForemanStatus,
  foremanWorkflowId,
  type Orders,
  ORDERS_SIGNAL,
} from '../domain/foreman.ts';
import { type Dependency, Graph, type Programme } from '../domain/programme.ts';
import { newRunId } from '../domain/start-options.ts';
import { settled } from './batch.ts';
import { readForeman } from './foreman-memo.ts';
import { assembleCrew, refuseEmpty } from './programme-crew.ts';
import { findProgrammeName, readProgramme } from './programme-files.ts';
import { ensureEmbeddedService } from './service.ts';
import type { Session } from './session.ts';
import { startOrJoin } from './standing.ts';
import { takeKeysBack } from './start-run.ts';

export interface ForemanRequest extends Partial<ForemanOptions> {
  /** Left out: the only programme. */
  programme?: string;
}

export interface Ordered extends ForemanStatus {
  /** It was at work already, and now has these settings and keys. */
  renewed: boolean;
  notes: string[];
}

export interface CascadeStep extends Dependency {
  action: (typeof ACTIONS)[keyof typeof ACTIONS];
  /** The upstream has moved, and the downstream has yet to take that in, as far as the Foreman has seen. */
  pending: boolean;
}

const DEFAULTS = { intervalSeconds: 60, settleSeconds: 120 };

async function signal(session: Session, programme: string, orders: Orders): Promise<void> {
  await (
    await session.temporal()
  ).workflow
    .getHandle(foremanWorkflowId(programme))
    .signal(ORDERS_SIGNAL, orders);
}

/** Orders are safe with Temporal at once. This waits a little for the Foreman to have acted on them. */
async function untilDone(session: Session, programme: string, { key }: Orders): Promise<ForemanStatus> {
  const read = (): Promise<ForemanStatus | undefined> => readForeman(session, programme);
  return (await settled(read, (status) => !status || status.ordersDone === key)) ?? blankStatus(programme);
}

/** Options that are left out stay as they were. */
async function order(
  session: Session,
  programme: Programme,
  given: Partial<ForemanOptions>,
  what: Pick<Orders, 'mode' | 'cascade'>,
): Promise<Ordered> {
  const before = await readForeman(session, programme.name);
  const last: ForemanOptions = before?.options ?? DEFAULTS;
  const {
    intervalSeconds = last.intervalSeconds,
    settleSeconds = last.settleSeconds,
    budgetUsd = last.budgetUsd,
  } = given;
  if (!(intervalSeconds >= 1 && intervalSeconds <= 86_400))
    throw new InputError('--interval takes from 1 to 86400 seconds.');
  if (!(settleSeconds >= 1 && settleSeconds <= 86_400))
    throw new InputError('--settle takes from 1 to 86400 seconds.');
  const fresh = newRunId();
  const { crew, secrets, notes } = await assembleCrew(session, fresh, programme, budgetUsd);
  const settings = { ...crew, intervalSeconds, settleSeconds, budgetUsd };
  const orders = { ...what, settings, key: fresh };
  const { id } = await startOrJoin(session, {
    ...{ type: FOREMAN_WORKFLOW, workflowId: foremanWorkflowId(programme.name), input: orders, secrets },
    summary: `The Foreman of ${programme.name}`,
    memo: {
      ...blankStatus(programme.name),
      id: fresh,
      state: 'planning',
      message: 'It takes its first look.',
    } as { id: string },
  });
  if (id !== fresh) await signal(session, programme.name, { ...orders, settings: { ...settings, id } });
  const renewed = before !== undefined && before.state !== 'stopped';
  return { ...(await untilDone(session, programme.name, orders)), renewed, notes };
}

/** Changes count from its first look on, for which this waits. Starting it again hands it the current settings and keys. */
export function startForeman(session: Session, request: ForemanRequest = {}): Promise<Ordered> {
  const programme = readProgramme(session.config, request.programme);
  refuseEmpty(programme);
  return order(session, programme, request, { mode: 'running' });
}

export async function renewForeman(session: Session, programme: Programme): Promise<void> {
  await order(session, programme, {}, {});
}

/** It starts nothing more, and keeps its memory. Its open runs go on. */
export async function stopForeman(session: Session, programme?: string): Promise<ForemanStatus> {
  // Its programme's file may have been deleted by hand.
  const named = programme ? await readForeman(session, programme) : undefined;
  const name = named?.plan.programme ?? findProgrammeName(session.config, programme);
  const status = named ?? (await readForeman(session, name));
  if (!status || status.state === 'stopped') return status ?? blankStatus(name);
  const orders = { key: newRunId(), mode: 'stopped' as const };
  await signal(session, name, orders);
  await ensureEmbeddedService(session);
  const stopped = await untilDone(session, name, orders);
  if (stopped.state === 'stopped') await takeKeysBack(session, stopped.id!);
  return stopped;
}

export async function dismissForeman(session: Session, programme: string): Promise<void> {
  await (
    await session.temporal()
  ).workflow
    .getHandle(foremanWorkflowId(programme))
    .terminate('Its programme was removed.');
}

/** Cascades what has changed, now. A Foreman that is not at work sees this one cascade through, and stops. */
export function cascadeNow(session: Session, name: string): Promise<Ordered> {
  const programme = readProgramme(session.config, name);
  refuseEmpty(programme);
  return order(session, programme, {}, { mode: 'once', cascade: true });
}

/** What a change to each upstream leads to, in order. It starts nothing, and asks no model. */
export async function previewCascade(session: Session, name: string): Promise<CascadeStep[]> {
  const programme = readProgramme(session.config, name);
  const graph = new Graph(programme);
  const plans = (await readForeman(session, programme.name))?.plan.activeProjects ?? [];
  return graph.order
    .flatMap((project) => graph.edgesInto(project))
    .map(({ upstream, downstream, strategy }) => ({
      ...{ upstream, downstream, strategy, action: ACTIONS[strategy] },
      pending: plans.some((plan) => plan.name === downstream && plan.behind.includes(upstream)),
    }));
}
