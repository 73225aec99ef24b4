import { join } from 'node:path';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';
import { InputError } from '../domain/errors.ts';
import { skillContent, skillName } from '../domain/skill.ts';
import { ProposalFolder } from '../skills/proposal-folder.ts';
import { SkillFolder } from '../skills/skill-folder.ts';
import { addTool } from './tool.ts';

export interface SkillPlaces {
  workspace: string;
  /** Read-only. */
  catalogue: string;
  proposals: string;
}

const INSTALLED = '.claude/skills';
const APPROVAL = 'It takes effect only once the user approves it in `daedalus inbox`.';

export function addSkillTools(server: McpServer, places: SkillPlaces): void {
  const catalogue = new SkillFolder(places.catalogue, 'the catalogue');
  const installed = new SkillFolder(join(places.workspace, INSTALLED), `this project’s ${INSTALLED}`);
  const proposals = new ProposalFolder(places.proposals);
  const named = { name: skillName.describe('The skill’s name, such as commit') };
  const written = {
    ...named,
    content: skillContent.describe(
      'The whole SKILL.md: front matter with name and description, then the instructions',
    ),
  };
  function propose(name: string, content: string | null): string {
    proposals.propose(name, content);
    return `Proposed. ${APPROVAL} Tell the user so, and do not wait for it. list_skills shows what became of it.`;
  }

  addTool(
    server,
    'list_skills',
    'List the skills in the catalogue that all the user’s projects share, and this project’s proposals that wait or were rejected.',
    {},
    () => ({
      skills: catalogue.list(),
      proposals: proposals.list().map(({ name, rejected }) => {
        return rejected === undefined
          ? { name, state: 'waiting' }
          : { name, state: 'rejected', reason: rejected };
      }),
    }),
  );
  addTool(server, 'read_skill', 'Read the SKILL.md of a skill in the catalogue.', named, ({ name }) =>
    catalogue.read(name),
  );
  addTool(
    server,
    'install_skill',
    `Copy a skill from the catalogue into this project’s ${INSTALLED}.`,
    { ...named, overwrite: z.boolean().optional().describe('Replace an installed copy that differs') },
    ({ name, overwrite }) => {
      const [theirs, ours] = [catalogue.read(name), installed.find(name)];
      if (ours === theirs && !overwrite) return `${name} is installed already.`;
      if (ours !== undefined && !overwrite)
        throw new InputError(`This project has another version of ${name}. To replace it, pass overwrite.`);
      installed.copyIn(name, catalogue.pathOf(name));
      return `Installed ${INSTALLED}/${name}/SKILL.md.`;
    },
  );
  addTool(
    server,
    'uninstall_skill',
    `Delete a skill from this project’s ${INSTALLED}. The catalogue stays as it is.`,
    named,
    ({ name }) => {
      installed.remove(name);
      return `Deleted ${INSTALLED}/${name}.`;
    },
  );
  addTool(server, 'list_installed', `List the skills in this project’s ${INSTALLED}.`, {}, () =>
    installed.list(),
  );
  addTool(
    server,
    'create_skill',
    `Propose a new skill for the shared catalogue. ${APPROVAL}`,
    written,
    ({ name, content }) => {
      if (catalogue.find(name) !== undefined)
        throw new InputError(`The catalogue has ${name} already. Use update_skill, or another name.`);
      return propose(name, content);
    },
  );
  addTool(
    server,
    'update_skill',
    `Propose a new SKILL.md for a skill in the shared catalogue. ${APPROVAL}`,
    written,
    ({ name, content }) => {
      if (!proposals.list().some((proposal) => proposal.name === name)) catalogue.read(name);
      if (catalogue.find(name) !== content) return propose(name, content);
      proposals.withdraw(name);
      return 'The catalogue has this very text already.';
    },
  );
  addTool(
    server,
    'remove_skill',
    `Propose to delete a skill from the shared catalogue. ${APPROVAL}`,
    named,
    ({ name }) => {
      if (catalogue.find(name) === undefined && proposals.withdraw(name))
        return `${name} was only proposed, and the proposal is withdrawn.`;
      catalogue.read(name);
      return propose(name, null);
    },
  );
}
