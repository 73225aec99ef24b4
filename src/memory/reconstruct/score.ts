/** Words that a subject can be made of and still say nothing. */
const FILLER = new Set(
  `a add added again and another bug bugs change changed changes clean cleanup code commit edit edits few file files
  fix fixed fixes fixup for in it little minor misc more of progress refactor small some stuff temp test tests the
  things this tmp tweak tweaks up update updated updates various wip work`.split(/\s+/),
);

const REFERENCES = [
  /(?<!&)#\d+\b/,
  /\b(?:task|issue|ticket|edict)s?[\s:#-]*[A-Z]*-?\d/i,
  /\b(?!(?:UTF|SHA|ISO|RFC|AES|TLS|HTTP|MD)-)[A-Z][A-Z\d]*-[a-z]?\d+\b/,
  /\bT\d+[a-z]?\b/,
];

export interface Message {
  subject: string;
  body: string;
}

function isSpecific(subject: string): boolean {
  const words = subject.toLowerCase().match(/\S*[\p{L}\p{N}]\S*/gu) ?? [];
  return words.length >= 3 && words.some((word) => !FILLER.has(word.replace(/\P{L}/gu, '')));
}

/** How much a commit's message says, from 0 to 100. */
export function scoreOf({ subject, body }: Message, linesChanged: number): number {
  const characters = subject.length + body.length;
  return (
    (body ? 30 : 0) +
    Math.min(20, Math.floor(body.length / 40)) +
    (REFERENCES.some((pattern) => pattern.test(`${subject}\n${body}`)) ? 20 : 0) +
    (isSpecific(subject) ? 20 : 0) +
    (linesChanged === 0 ? 10 : Math.min(10, Math.floor((10 * characters) / linesChanged)))
  );
}
