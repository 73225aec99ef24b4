import { stopProject } from '../../client/open-session.ts';
import type { Invocation } from '../context.ts';
import { print, say } from '../terminal.ts';

export default async function stop({ session, args: [name = ''], options }: Invocation): Promise<void> {
  const result = await stopProject(session, name.normalize());
  result.notes.forEach(say);
  const resume = result.resume_id ? ` To go on: daedalus open ${name} --resume ${result.resume_id}` : '';
  print(options.json, result, () =>
    result.stopped ? `Stopped ${name}.${resume}` : `${name} has no session.`,
  );
}
