import { parse } from 'yaml';

/** Markdown that may open with YAML between two `---` lines. Throws if that YAML is broken. */
export function splitFrontMatter(text: string): { fields: unknown; body: string } {
  const clean = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const [, frontMatter = '', body = clean] =
    /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)([^]*)/.exec(clean) ?? [];
  return { fields: parse(frontMatter, { logLevel: 'error' }) ?? {}, body: body.trim() };
}
