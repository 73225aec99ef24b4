import { z } from 'zod';

const text = z.string().nullable();

export const projectSchema = z
  .object({
    name: z.string(),
    folder: text,
    url: text,
    state: z.enum(['running', 'stopped']),
    target: z.string(),
    sessions: z.number(),
    seconds: z.number().describe('Spent in all its sessions.'),
    created: text,
    last_used: text,
  })
  .meta({ id: 'Project' });
export type Project = z.infer<typeof projectSchema>;

export const backlogSchema = z.array(z.object({ number: z.number(), description: z.string() }));
export const sprintsSchema = z.array(
  z.object({
    number: z.number(),
    title: z.string(),
    version: z.string(),
    goal: z.string(),
    items: z.array(z.object({ number: z.number(), description: z.string(), status: z.string() })),
    isCurrent: z.boolean(),
  }),
);

export const dashboardSchema = projectSchema.extend({
  progress: z
    .object({ progressPct: z.number(), vision: z.string(), projectVersion: z.string(), message: z.string() })
    .partial()
    .describe('What the project’s agent says of it.'),
  sprints: sprintsSchema,
  backlog: backlogSchema,
  roadmap: z.string().describe('The text of ROADMAP.md.'),
  problems: z.array(z.string()),
});
export type Dashboard = z.infer<typeof dashboardSchema>;

const titled = z.object({ id: z.string(), title: z.string() });
const workSchema = titled.extend({ status: z.string() });
export type Work = z.infer<typeof workSchema>;

export const memorySchema = z.object({
  workstreams: z.array(
    z.object({
      id: z.string(),
      plan: z.object({
        description: z.string(),
        phases: z.array(workSchema),
        activePhase: titled.extend({ goal: z.string(), tasks: z.array(workSchema) }).nullable(),
      }),
    }),
  ),
  roadmap: z.array(workSchema),
  findings: z.array(z.object({ name: z.string(), message: z.string(), fix: z.string() })),
  problems: z.array(z.string()),
});
export type Memory = z.infer<typeof memorySchema>;

const size = { cols: z.int().min(2).max(1000), rows: z.int().min(2).max(1000) };
export const resizeSchema = z.object({ type: z.literal('resize'), ...size });
export const terminalMessageSchema = z.discriminatedUnion('type', [
  resizeSchema.describe('From the client.'),
  z.object({ type: z.literal('reset'), ...size }).describe('The output that follows draws everything anew.'),
  z.object({ type: z.literal('error'), message: z.string() }),
]);
export type TerminalMessage = z.infer<typeof terminalMessageSchema>;
