import { describeChanges, getPalaceStatus, initPalace, type PalaceStatus } from '../../client/palace.ts';
import { plural, someOf } from '../../domain/text.ts';
import type { Call } from '../context.ts';
import { currentProject } from '../project.ts';
import { print, table } from '../terminal.ts';

function format({ mapped, entrance, file_count, stale, changes, rooms }: PalaceStatus): string {
  if (!mapped) return 'There is no palace yet. Draw it with `daedalus palace init`.';
  const bare = rooms.filter(({ notes }) => notes === 'none').map(({ id }) => id);
  const state = changes.length > 0 ? 'stale' : stale ? 'current, but for some notes' : 'current';
  return [
    `The palace is ${state}: ${plural(rooms.length, 'room')} and ${plural(file_count, 'file')}, mapped on ${mapped}. Start at ${entrance}.`,
    changes.length > 0 &&
      table([['ROOM', 'SINCE THEN'], ...changes.map((change) => [change.room, describeChanges(change)])]),
    changes.length > 0 && 'Draw it again with `daedalus palace init`.',
    ...rooms.map(
      ({ notes, page }) =>
        notes === 'to-check' && `Check the notes in ${page}, which are older than their code.`,
    ),
    bare.length > 0 && `No notes yet: ${someOf(bare, 8)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export async function init({ options }: Call): Promise<void> {
  const palace = await initPalace(currentProject(options));
  print(options.json, palace, () => format(palace));
}

export async function status({ options }: Call): Promise<void> {
  const palace = await getPalaceStatus(currentProject(options));
  print(options.json, palace, () => format(palace));
}
