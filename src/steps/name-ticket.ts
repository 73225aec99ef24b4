import { branchSlug } from '../config/branch-name.ts';
import type { Intent } from '../domain/run-input.ts';
import type { NamedTicket } from '../domain/run-template.ts';
import { digest } from '../util/digest.ts';

/** Two files with one name are two tickets if their titles differ. An issue stays itself under any title. */
export function nameTicket(repoKey: string, intent: Intent): NamedTicket {
  const { workItem, issue, ref, title } = intent;
  const slug = branchSlug(workItem ?? ref) || 'run';
  const hash = digest(repoKey, workItem ?? (issue ? [issue.number] : [ref, title])).slice(0, 12);
  return { intent, slug, workflowId: `ticket-${slug}-${hash}` };
}

/** An edict stays itself under any title, too. */
export function nameEdict(repoKey: string, intent: Intent): NamedTicket {
  return { intent, slug: intent.ref, workflowId: `${intent.ref}-${digest(repoKey).slice(0, 12)}` };
}
