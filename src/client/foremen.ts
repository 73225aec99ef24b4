import { InputError } from '../domain/errors.ts';
import { blankStatus, type ForemanStatus } from '../domain/foreman.ts';
import {
  type ForemanReport,
  getForemanStatus,
  type ProgrammeReport,
  showProgramme,
} from './foreman-status.ts';
import { listProgrammes } from './programmes.ts';
import type { Session } from './session.ts';

export function isAtWork({ state }: Pick<ForemanStatus, 'state'>): boolean {
  return state === 'planning' || state === 'monitoring';
}

/** A file that cannot be read goes to `onError`, and the others are still listed. */
export function listProgrammeReports(
  session: Session,
  onError: (error: unknown) => void = () => undefined,
): Promise<ProgrammeReport[]> {
  return Promise.all(listProgrammes(session, onError).map(({ name }) => showProgramme(session, name)));
}

/** With no name, it is the one at work, or else the only one. Failing both, it is an idle one of no programme. */
export async function findForeman(
  session: Session,
  programme?: string,
): Promise<ForemanReport | ForemanStatus> {
  if (programme) return getForemanStatus(session, programme);
  const all = (await listProgrammeReports(session)).map(({ foreman }) => foreman);
  const atWork = all.filter(isAtWork);
  if (atWork.length > 1)
    throw new InputError(
      `Several are at work. Name the programme: ${atWork.map(({ plan }) => plan.programme).join(', ')}.`,
    );
  return (
    atWork[0] ?? (all.length === 1 ? all[0]! : { ...blankStatus(''), message: 'No Foreman is at work.' })
  );
}
