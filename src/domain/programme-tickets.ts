import { z } from 'zod';
import type { Dependency } from './programme.ts';
import type { Intent, RunInput } from './run-input.ts';
import type { RunTemplate } from './run-template.ts';
import { clip, oneLine } from './text.ts';
import type { Upstream } from './upstream.ts';

const ticketSchema = z.object({
  project: z.string().describe('Its name, exactly as it was given.'),
  reason: z.string().describe('What you found in this project, in a sentence or two, with file names.'),
  affected: z.boolean().describe('Whether it needs a change.'),
  title: z.string().describe('One line, in the imperative. Empty if it is not affected.'),
  description: z.string().max(4000).describe('What to change and why. Empty if it is not affected.'),
  criteria: z
    .array(z.string())
    .max(8)
    .describe('What a test or a reviewer can check in this repository alone. Empty if it is not affected.'),
});
export type Ticket = z.infer<typeof ticketSchema>;

export const ticketsSchema = z.object({
  projects: z.array(ticketSchema).describe('One entry for each project that you were asked about.'),
});
export type Tickets = z.infer<typeof ticketsSchema>;

/** Makes a run the Foreman's agent step, which reads the run's upstreams and changes nothing. */
export interface Survey {
  programme: string;
  /** Those to decide on, each with the changed upstreams that it is to take in. A goal's have none. */
  projects: { name: string; causes: string[] }[];
  deps: Pick<Dependency, 'upstream' | 'downstream'>[];
}

/** A project that is passed over must never count as unaffected. */
export function findTicketFault({ projects: asked }: Survey, { projects }: Tickets): string | undefined {
  const names = asked.map(({ name }) => name);
  if (String(projects.map(({ project }) => project).sort()) !== String(names.toSorted()))
    return `Give exactly one entry for each of: ${names.join(', ')}.`;
  const bare = projects.find(
    ({ affected, title, description }) => affected && !(title.trim() && description.trim()),
  );
  return bare && `${bare.project} is affected, so it needs a title and a description.`;
}

/** As it enters the history. */
export function trimTicket(ticket: Ticket): Ticket {
  return {
    ...ticket,
    title: oneLine(ticket.title, 100),
    reason: oneLine(ticket.reason, 300),
    criteria: ticket.criteria.map((criterion) => oneLine(criterion, 300)),
  };
}

/** `context` says where the ticket came from. */
export function intentOf({ title, description, criteria }: Ticket, context: string, ref: string): Intent {
  const list =
    criteria.length > 0 ? ['## Acceptance criteria', criteria.map((each) => `- ${each}`).join('\n')] : [];
  return { title, criteria, ref, goal: [`# ${title}`, description, ...list, context].join('\n\n') };
}

/** It takes its agent files and its limits from `home`, and its sandbox reaches nothing but the model. */
export function surveyInput(
  id: string,
  home: RunTemplate,
  goal: string,
  options: { survey: Survey; upstreams: Upstream[] },
): RunInput {
  const { settings, repo } = home;
  const sandbox = settings.image ? 'docker' : settings.sandbox;
  return {
    ...{ id, repo, options },
    settings: {
      ...settings,
      sandbox,
      agentBranch: '',
      egress: [],
      clones: [],
      copy: undefined,
      followUp: undefined,
    },
    intent: { title: clip(`Foreman: ${oneLine(goal, 100)}`, 100), goal, criteria: [], ref: `foreman-${id}` },
  };
}
