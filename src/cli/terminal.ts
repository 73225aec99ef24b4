import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

/** For a global flag that matters before the command line is parsed, or when it cannot be. */
export function hasFlag(flag: string): boolean {
  return process.argv.find((argument) => argument === flag || argument === '--') === flag;
}

export const color = picocolors.createColors(
  Boolean(process.stderr.isTTY && process.stdout.isTTY) && !process.env.NO_COLOR && !hasFlag('--no-color'),
);

const CONTROLS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Tickets, models and tests write much of what is printed, and none of it may drive the terminal. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, '');
}

/** JSON escapes only the first 32 control characters by itself, and terminals obey others too. */
export function plainJson(value: unknown): string {
  return JSON.stringify(value ?? null, null, 2).replace(
    CONTROLS,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Progress and remarks. */
export function say(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

/** The command's result: one JSON document, or text for people. */
export function print(json: boolean | undefined, value: unknown, text: () => string): void {
  process.stdout.write(`${json ? plainJson(value) : plain(text())}\n`);
}

/** The listener stays, because signal-exit, which libraries load, kills a process that has no other. */
export function onStop(stop: () => void): void {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, stop);
}

export function detachOnInterrupt(whatGoesOn: string): void {
  process.once('SIGINT', () => {
    say(`\nDetached, and ${whatGoesOn}`);
    process.exit(130);
  });
}

export function table(rows: string[][]): string {
  const widths =
    rows[0]?.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0)) ??
    [];
  const indent = ' '.repeat(widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0));
  const line = (row: string[]): string =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column]!) : cell)).join('  ');
  return rows.map((row) => line(row).replaceAll('\n', `\n${indent}`).trimEnd()).join('\n');
}
