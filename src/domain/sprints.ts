export interface BacklogItem {
  number: number;
  description: string;
}

export interface SprintItem extends BacklogItem {
  /** `Done`, `In Progress`, blank, or any other word as it was written. */
  status: string;
}

export interface Sprint {
  number: number;
  title: string;
  /** Without its `v`. Blank if the heading has none. */
  version: string;
  goal: string;
  items: SprintItem[];
  isCurrent: boolean;
}

/** A table's first column is often headed `#`. */
const HEADING = /^(#{1,6})(?! ?\|) ?(.*)/;
const SPRINT = /^sprint #?(\d+)(?: ?[:.–—-] ?| |$)(.*)/i;
const VERSION = /\((?:v(\d[\w.+-]*)|(\d+\.\d[\w.+-]*))\)$/i;
/** Left over from a terminal. */
const COLOUR = /\p{Cc}\[[\d;]*m/gu;
const GOAL = /^[*_]{0,2}goal[*_]{0,2} ?:(?:[*_]{2})?(.*)/i;

/** The lines outside code blocks and comments, with their spaces evened out. */
function* proseLines(text: string): Generator<string> {
  let closing: string | undefined;
  for (const written of text.split(/\r\n?|\n/)) {
    const line = written.replace(COLOUR, '').replace(/\s+/g, ' ').trim();
    if (closing) {
      if (closing === '-->' ? line.includes(closing) : line.startsWith(closing)) closing = undefined;
    } else if (line.startsWith('<!--')) {
      if (!line.includes('-->')) closing = '-->';
    } else {
      closing = /^(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
      if (!closing) yield line;
    }
  }
}

function statusOf(cell: string): string {
  const word = cell.replace(/[\s*_`✅✔☑🚧-]|\uFE0F/gu, '').toLowerCase();
  return word === 'done' ? 'Done' : word === 'inprogress' ? 'In Progress' : cell;
}

/** A table's row whose first cell is a number. */
function rowOf(line: string): SprintItem | undefined {
  const cells = line.replace(/^\|/, '').split(/(?<!\\)\|/);
  const [first = '', description, status = ''] = cells.map((cell) => cell.trim().replaceAll('\\|', '|'));
  const number = /^#?(\d+)\.?$/.exec(first)?.[1];
  return number && description
    ? { number: Number(number), description, status: statusOf(status) }
    : undefined;
}

/** Reads `SPRINTS.md` or `ROADMAP.md`. What it does not understand is passed over. */
export function parseSprints(text: string): Sprint[] {
  const sprints: Sprint[] = [];
  let open: { sprint: Sprint; depth: number } | undefined;
  let currentDepth: number | undefined;
  for (const line of proseLines(text)) {
    const [, marks, heading = ''] = HEADING.exec(line) ?? [];
    if (!marks) {
      const row = rowOf(line);
      if (row) open?.sprint.items.push(row);
      else if (open) open.sprint.goal ||= GOAL.exec(line)?.[1]!.trim() ?? '';
      continue;
    }
    const depth = marks.length;
    const name = heading.replace(/ #+$|\*\*/g, '');
    if (open && depth <= open.depth) open = undefined;
    if (currentDepth && depth <= currentDepth) currentDepth = undefined;
    if (/^\P{L}*current sprints?\b/iu.test(name)) currentDepth = depth;
    const [, number, rest = ''] = SPRINT.exec(name) ?? [];
    if (!number) continue;
    const [, tagged, bare] = VERSION.exec(rest) ?? [];
    const sprint = {
      number: Number(number),
      title: rest.replace(VERSION, '').trim(),
      version: tagged ?? bare ?? '',
      goal: '',
      items: [],
      isCurrent: currentDepth !== undefined,
    };
    sprints.push(sprint);
    open = { sprint, depth };
  }
  return sprints;
}

/** Reads `BACKLOG.md`. */
export function parseBacklogItems(text: string): BacklogItem[] {
  return [...proseLines(text)]
    .flatMap((line) => rowOf(line) ?? [])
    .map(({ number, description }) => ({ number, description }));
}
