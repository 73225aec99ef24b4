import { z } from 'zod';

const text = z.string().optional();
const githubApp = z.object({ id: z.string(), privateKey: z.string() });
const serverToken = z.object({ token: z.string(), apiUrl: text });

/** One provider's credentials: a cloud's, or else the Anthropic API's. `baseUrl` is that provider's. */
const modelAccess = z.object({
  baseUrl: text,
  apiKey: text,
  authToken: text,
  /** A saved login of the Anthropic SDK. */
  profile: z.object({ folder: z.string(), name: z.string() }).optional(),
  /** Workload identity federation. Beside a profile, it fills in what that leaves out. */
  federation: z
    .object({
      ruleId: text,
      organizationId: text,
      serviceAccountId: text,
      workspaceId: text,
      tokenFile: text,
      token: text,
    })
    .optional(),
  /** See `accessFor`. */
  subscriptionToken: text,
  vertex: z.object({ projectId: z.string(), region: z.string(), keyFile: text }).optional(),
  bedrock: z
    .object({
      region: z.string(),
      apiKey: text,
      keys: z.object({ accessKeyId: z.string(), secretAccessKey: z.string(), sessionToken: text }).optional(),
      profile: text,
      credentialsFile: text,
      configFile: text,
    })
    .optional(),
});

export type ModelAccess = z.infer<typeof modelAccess>;

/**
 * Keys, each grouped with the endpoint that it may be sent to. A group is replaced whole, so one
 * source's key never goes to another source's endpoint. None of this enters Temporal or a sandbox.
 */
export const secretsSchema = z.object({
  model: modelAccess.optional(),
  github: z.object({ token: text, app: githubApp.optional(), apiUrl: text }).optional(),
  /** How to ask `gh` for its login, which serves only where `github` is unset. */
  githubCli: z
    .object({ program: z.string(), env: z.record(z.string(), z.string()), apiUrl: text })
    .optional(),
  azure: z.object({ token: z.string() }).optional(),
  gitlab: serverToken.optional(),
  gitea: serverToken.optional(),
  slack: z.object({ url: z.string() }).optional(),
  pushover: z.object({ token: z.string(), user: z.string(), url: text }).optional(),
  webhook: z.object({ url: z.string(), signingSecret: text }).optional(),
  /** Credentials that stood in a repo's URL, by that URL without them. */
  remotes: z.record(z.string(), z.object({ username: z.string(), password: z.string() })).optional(),
});

export type Secrets = z.infer<typeof secretsSchema>;

export const NO_MODEL_KEY =
  'No model key is set. Set ANTHROPIC_API_KEY in the environment or in .env, or another provider (see docs/runners.md). `daedalus demo` needs none.';
