import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { homeOf, isFolder, resolvePath } from '../config/paths.ts';
import { readTextFile } from '../config/text-file.ts';
import { InputError } from '../domain/errors.ts';
import { splitFrontMatter } from '../domain/ticket-front-matter.ts';
import { MAX_TICKET_BYTES, workItemOf } from '../domain/ticket.ts';

/** The id may still be an issue's. */
export class NoSuchTicket extends InputError {}

export interface TicketSearch {
  cwd: string;
  ticketsDir?: string;
  /** For a name that came over the network, which must not be able to have any file of this machine read. */
  onlyTicketFiles?: boolean;
}

const TICKET_FILE = /\.(md|markdown|txt)$/i;

/** `wanted` is a file, or an id to look up in the tickets folder. */
export function findTicket(
  { variables }: Config,
  wanted: string,
  { ticketsDir, cwd, onlyTicketFiles }: TicketSearch,
): { file: string; text: string } {
  const home = homeOf(variables);
  const named = ticketsDir ? resolvePath(ticketsDir, cwd, home) : undefined;
  const folder = named ?? variables.DAEDALUS_TICKETS_DIR;
  const isFile = wanted.includes('/') || TICKET_FILE.test(wanted);
  if (folder && (named || !isFile) && !isFolder(folder)) {
    throw new InputError(
      `${folder} is not a folder. Check ${named ? '--tickets-dir' : 'DAEDALUS_TICKETS_DIR'}.`,
    );
  }

  const files = isFile
    ? [...new Set([named ?? cwd, cwd, folder ?? cwd].map((from) => resolvePath(wanted, from, home)))]
    : [findById(wanted, folder)];
  for (const file of files) {
    if (onlyTicketFiles && !TICKET_FILE.test(existsSync(file) ? realpathSync(file) : file))
      throw new InputError(`${wanted} is no ticket. Name a .md, .markdown or .txt file.`);
    const text = readTextFile(file, MAX_TICKET_BYTES);
    if (text !== undefined) return { file, text };
  }
  throw new InputError(`There is no ticket at ${files.join(' or ')}. Check the name.`);
}

function findById(wanted: string, folder: string | undefined): string {
  if (folder === undefined) {
    throw new NoSuchTicket(
      `To find ticket ${wanted}, set DAEDALUS_TICKETS_DIR or pass --tickets-dir. Or name its .md file.`,
    );
  }
  const names = markdownFiles(folder);
  const workItem = workItemOf(wanted);
  const id = fold(wanted.replace(/^(AB)?#/i, ''));
  const unreadable: string[] = [];
  const hasWorkItem = (name: string): boolean => {
    if (workItem === undefined || name.startsWith('_')) return false;
    try {
      const text = readTextFile(join(folder, name), MAX_TICKET_BYTES) ?? '';
      return workItemOf(splitFrontMatter(text, name).fields.ado_id ?? '') === workItem;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      unreadable.push(error.message);
      return false;
    }
  };

  const byName = names.filter((name) => fold(name) === `${id}.md` || fold(name).startsWith(`${id}-`));
  const exact = byName.filter((name) => fold(name) === `${id}.md`);
  const byField = (byName.length > 0 ? byName : names).filter(hasWorkItem);
  const [match, ...others] = [exact, byField, byName].find((found) => found.length > 0) ?? [];
  if (match === undefined) {
    const missing = `${folder} has no ${id}-*.md, and no ticket with ado_id: ${id}. Check the id.`;
    // A file that cannot be read may be the one that was meant.
    throw new (unreadable.length > 0 ? InputError : NoSuchTicket)(
      [missing, ...unreadable.slice(0, 5).map((why) => `Not searched: ${why}`)].join('\n'),
    );
  }
  if (others.length > 0) {
    throw new InputError(
      `Ticket ${wanted} could be ${[match, ...others].join(' or ')}, in ${folder}. Name the file.`,
    );
  }
  return join(folder, match);
}

export function markdownFiles(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => /^[^.].*\.md$/i.test(name))
      .sort();
  } catch {
    throw new InputError(`${folder} cannot be listed. Check its permissions.`);
  }
}

export function fold(name: string): string {
  return name.normalize().toLowerCase();
}
