import { keepSession } from '../../client/open-keeper.ts';
import type { Invocation } from '../context.ts';

export default function keep({ session, args: [planFile = ''] }: Invocation): Promise<void> {
  return keepSession(session.config, planFile);
}
