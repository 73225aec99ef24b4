import { digest } from '../../util/digest.ts';

/** What a formatter leaves alone. */
export function substance(text: string): string {
  return text.replace(/\s+|(?<=---)-+/g, '');
}

/** Written beside a text, so that any clone can tell later whether a person has changed it. */
export function sealOf(text: string): string {
  return `<!-- daedalus-seal ${digest(substance(text))} -->`;
}

/** The text without its seal, and the seal. */
export function unseal(text: string): { text: string; seal?: string } {
  const seal = /<!-- daedalus-seal [\da-f]+ -->/.exec(text)?.[0];
  return { text: seal ? text.replace(seal, '') : text, seal };
}

export function startsWithSeal(text: string): boolean {
  return text.trimStart().startsWith('<!-- daedalus-seal ');
}
