import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { parseAgentFile } from '../../domain/agent-file.ts';
import { packagePath } from '../../package-root.ts';

const SKILLS = ['inhale', 'exhale', 'reconstruct', 'board', 'mind-palace', 'ariadne'];

function shipped(path: string): string {
  return readFileSync(packagePath(`agents/${path}`), 'utf8');
}

function markdownIn(folder: string): string[] {
  const path = packagePath(`agents/${folder}`);
  return existsSync(path)
    ? readdirSync(path)
        .filter((name) => name.endsWith('.md'))
        .sort()
    : [];
}

/** In Claude Code's front matter. It gets no model, and so uses the session's. */
function asSubagent(file: string): string {
  const { description, tools, prompt = '' } = parseAgentFile(file, shipped(`memory/${file}`));
  const fields = { name: file.replace(/\.md$/, ''), description, tools: tools?.join(', ') };
  return `---\n${stringify(fields, { lineWidth: 0 })}---\n\n${prompt}\n`;
}

/** The agents and skills that a project gets, by their paths in it. */
export function shippedCopies(): [path: string, text: string][] {
  return [
    ...markdownIn('memory').map((file): [string, string] => [`.claude/agents/${file}`, asSubagent(file)]),
    ...SKILLS.flatMap((skill) =>
      markdownIn(`skills/${skill}`).map((file): [string, string] => [
        `.claude/skills/${skill}/${file}`,
        shipped(`skills/${skill}/${file}`),
      ]),
    ),
  ];
}
