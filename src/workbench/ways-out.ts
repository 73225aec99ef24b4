import type { Duplex } from 'node:stream';
import type { Logger } from 'pino';
import type { Config } from '../config/config.ts';
import type { ModelAccess } from '../domain/secrets.ts';
import { forwardsOf } from '../gateway/forwards.ts';
import { ModelGateway } from '../gateway/model-gateway.ts';
import type { Forwards } from '../sandbox/channel.ts';
import { MODEL_PORT } from '../sandbox/layout.ts';
import { BackOff } from '../store/back-off.ts';
import { Store, storeFile } from '../store/database.ts';
import { Ledger } from '../store/ledger.ts';
import { proxyDispatcher } from '../util/proxy-dispatcher.ts';
import { runNameOf, type SessionPlan } from './plan.ts';

const ROLE = 'workbench';

function modelWay(
  config: Config,
  plan: SessionPlan,
  access: ModelAccess,
  log: Logger,
): (connection: Duplex) => void {
  const { project, budgetUsd = Infinity, dailyBudgetUsd } = plan;
  const run = runNameOf(plan.id);
  const store = new Store(storeFile(config.dataDir));
  const ledger = new Ledger(store);
  const payer = { run, repo: project, step: ROLE, role: ROLE, budgetUsd, dailyBudgetUsd };
  const options = {
    access,
    labels: { run, role: ROLE },
    meter: ledger.meter(payer, () =>
      log.debug({ cost_usd: ledger.spent(run) }, 'A model request was settled'),
    ),
    backOff: new BackOff(store, access),
    dispatcher: proxyDispatcher(config.variables),
  };
  // One gateway serves one request at a time, and a person should not wait behind the agent's subagents.
  return (connection) => new ModelGateway(options).accept(connection);
}

/** The public internet, the `listed` destinations and, with `access`, the model. */
export function waysOut(
  config: Config,
  plan: SessionPlan,
  access: ModelAccess | undefined,
  listed: string[],
  log: Logger,
): Forwards {
  const forwards = forwardsOf(
    { listed, registries: [], publicInternet: true },
    {
      reached: (destination) => log.debug(`The sandbox reached ${destination}`),
      refused: (destination) =>
        log.warn(`The sandbox was refused ${destination}. To allow it, add it to \`egress\`.`),
    },
  );
  return access ? forwards.set(MODEL_PORT, modelWay(config, plan, access, log)) : forwards;
}
