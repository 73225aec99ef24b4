import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { color, plain } from '../terminal.ts';

/** `hanging` starts each further row, where the text needs more than one. */
export interface Line {
  gutter: string;
  hanging: string;
  text: string;
}

const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})(.*)$/;
/** Parsing takes quadratic time on some long lines. */
const LONGEST_PARSED = 4000;

function inline(node: Nodes, source: string): string {
  const inner = 'children' in node ? node.children.map((child) => inline(child, source)).join('') : '';
  const written = source.slice(node.position!.start.offset, node.position!.end.offset);
  // Here underscores are far more often part of a name, as in __init__.py.
  if ((node.type === 'strong' || node.type === 'emphasis') && /^\w+$/.test(written)) return written;
  switch (node.type) {
    case 'text':
      // A character reference can spell a control character.
      return plain(node.value).replaceAll('\n', ' ');
    case 'inlineCode':
      return color.cyan(node.value);
    case 'strong':
      return color.bold(inner);
    case 'emphasis':
      return color.italic(inner);
    case 'heading':
      return color.bold(color.yellow(inner));
    case 'link':
      return inner === node.url ? inner : `${inner} (${plain(node.url)})`;
    case 'root':
    case 'paragraph':
      return inner;
    default:
      return written;
  }
}

function prose(line: string): Line {
  const [, indent = '', marker = '', rest = ''] = /^(\s*)((?:[-*+]|\d+[.)]) +|> ?)?(.*)$/s.exec(line)!;
  const sign = marker.replace(/^[-*+] +/, '• ').replace(/^> ?/, '▎ ');
  return {
    gutter: indent + color.yellow(sign),
    hanging: indent + ' '.repeat(sign.length),
    text: rest.length > LONGEST_PARSED ? rest : inline(fromMarkdown(rest), rest),
  };
}

function boxed(gutter: string, text: string): Line {
  return { gutter: color.dim(gutter), hanging: color.dim('┆ '), text };
}

/** Renders a reply line by line, so that it can be shown while it streams. */
export class Markdown {
  private fence: string | undefined;

  line(raw: string): Line {
    const line = plain(raw);
    const [, fence, info = ''] = FENCE.exec(line) ?? [];
    if (this.fence) return fence?.startsWith(this.fence) && !info.trim() ? this.end()! : boxed('│ ', line);
    if (!fence) return prose(line);
    this.fence = fence;
    return boxed('┌─ ', color.dim(info.trim()));
  }

  /** Closes the box of a code block, if one is open. */
  end(): Line | undefined {
    if (!this.fence) return undefined;
    this.fence = undefined;
    return boxed('└─', '');
  }
}
