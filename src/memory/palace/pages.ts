import { oneLine, plural, someOf } from '../../domain/text.ts';
import { isTestFile } from '../../proof/test-files.ts';
import type { Passage, Room } from './rooms.ts';

const LISTED_FILES = 60;
const HOT_SPOTS = 8;
const GENERATED = /<!-- PALACE_BEGIN[^]*?<!-- PALACE_END -->/;
const DOUBT = /^> Check these notes:.*$/gm;

/** `src/billing` is `src--billing.md`. Any other odd character is spelled out, so that no two rooms share a page. */
export function pageName(room: string): string {
  const spelled = room.replace(
    /[^\p{L}\p{N}._/-]|^\.|-(?=[-/])|(?<=\/)-/gu,
    (odd) => `+${odd.codePointAt(0)!.toString(16)}+`,
  );
  return `${room === '.' ? '+root' : spelled.replaceAll('/', '--')}.md`;
}

/** What people and agents wrote on a page: all that is outside its generated part. */
export function notesOn(page: string | undefined): string {
  return (page ?? '')
    .replace(GENERATED, '')
    .replace(DOUBT, '')
    .replace(/^## Notes[ \t]*$/im, '')
    .trim();
}

export function isDoubted(page: string | undefined): boolean {
  return (page ?? '').search(DOUBT) >= 0;
}

/** Replaces the generated part, and nothing else. `doubt` goes above the notes, and stays until someone deletes it. */
export function withGenerated(page: string | undefined, lines: string[], doubt?: string): string {
  const part = `<!-- PALACE_BEGIN: \`daedalus palace init\` rewrites this part. Write notes below it. -->\n${lines.join('\n')}\n<!-- PALACE_END -->`;
  const tail = doubt ? `\n\n> Check these notes: ${doubt}. Delete this line once they are right.` : '';
  if (page && GENERATED.test(page)) return page.replace(GENERATED, () => part + tail);
  // Half a pair of markers would claim the notes the next time.
  return `${part}${tail}\n\n${page?.replace(/^<!-- PALACE_(BEGIN|END).*\n?/gm, '') ?? '## Notes\n'}`;
}

function code(path: string): string {
  return `\`${path.replace(/[`|<]/g, '?')}\``;
}

function link(room: string, folder = ''): string {
  return `[${code(room)}](${folder}${pageName(room)})`;
}

function passages(list: Passage[]): string {
  return list.map(({ room, imports }) => `${link(room)} (${imports})`).join(', ') || 'none';
}

export function roomPage({ id, languages, lines, files, exits, entrances }: Room): string[] {
  const listed = files
    .toSorted((one, other) => other.importers - one.importers || other.lines - one.lines)
    .slice(0, LISTED_FILES);
  return [
    `# ${code(id)}\n`,
    `${plural(files.length, 'file')} and ${plural(lines, 'line')} of ${languages.join(', ')}. Back to [the entrance](../README.md).\n`,
    `- Exits, to the rooms that it imports: ${passages(exits)}`,
    `- Entrances, from the rooms that import it: ${passages(entrances)}\n`,
    '| File | Lines | Imported by | Imports |\n|---|---|---|---|',
    ...listed.map(
      (file) => `| ${code(file.path)} | ${file.lines} | ${file.importers} | ${file.imports.length} |`,
    ),
    ...(listed.length < files.length ? [`\n… and ${files.length - listed.length} more.`] : []),
  ];
}

/** Tests import everything and may be long, so they are left out. */
function hotSpots(rooms: Room[]): string[] {
  const files = rooms.flatMap((room) => room.files).filter(({ path }) => !isTestFile(path));
  const most = (measure: (file: (typeof files)[number]) => number): string =>
    files
      .filter(measure)
      .sort((one, other) => measure(other) - measure(one))
      .slice(0, HOT_SPOTS)
      .map((file) => `${code(file.path)} (${measure(file)})`)
      .join(', ') || 'none';
  // A folder and those inside it are expected to import each other.
  const loops = rooms.flatMap(({ id, exits, entrances }) =>
    exits
      .filter(
        ({ room }) => id < room && !room.startsWith(`${id}/`) && entrances.some((back) => back.room === room),
      )
      .map(({ room }) => `${code(id)} ↔ ${code(room)}`),
  );
  return [
    `- Most lines: ${most(({ lines }) => lines)}`,
    `- Imported by the most files: ${most(({ importers }) => importers)}`,
    `- Importing the most files: ${most(({ imports }) => imports.length)}`,
    `- Rooms that import each other: ${someOf(loops, 20) || 'none'}`,
  ];
}

/** `notes` are those of each room. */
export function entrancePage(rooms: Room[], notes: Map<string, string>): string[] {
  const row = ({ id, files, lines, exits }: Room): string => {
    const purpose = oneLine(/^(?!#)\S.*/m.exec(notes.get(id) ?? '')?.[0] ?? '', 140)
      .replaceAll('|', '\\|')
      .replaceAll('<!--', '');
    return `| ${link(id, 'rooms/')} | ${files.length} | ${lines} | ${someOf(
      exits.map(({ room }) => code(room)),
      4,
    )} | ${purpose} |`;
  };
  return [
    '# The palace\n',
    'Each room is a folder of code, and its exits are its imports. `daedalus palace status` says whether this is current.\n',
    '| Room | Files | Lines | Exits | What it is for |\n|---|---|---|---|---|',
    ...rooms.map(row),
    '\n## Hot spots\n',
    ...hotSpots(rooms),
  ];
}
