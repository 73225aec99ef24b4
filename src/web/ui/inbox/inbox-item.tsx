import { type ReactNode, useRef } from 'react';
import { Link } from 'wouter';
import type { Action } from '../../../domain/status.ts';
import type { InboxEntry } from '../../api/schemas.ts';
import { path, stale, useAction } from '../api.ts';
import { Badge } from '../parts/badge.tsx';
import { Field, valuesOf } from '../parts/forms.tsx';
import { RunDiffView } from '../parts/on-demand.ts';
import { revealed } from '../parts/revealed.ts';
import { Boundary, Message, Notice } from '../parts/states.tsx';
import { When } from '../parts/time.tsx';
import { toast } from '../parts/toasts.tsx';
import { Abandon } from '../runs/controls.tsx';

interface Decision {
  action: Action;
  text?: string;
  budget_usd?: number;
}

const DONE = { resume: 'Answered', approve: 'Approved', reject: 'Rejected' };

function topicOf({ kind, about_plan, about_diff }: InboxEntry): string {
  if (kind !== 'run') return kind;
  if (about_plan) return 'plan';
  return about_diff ? 'diff' : 'pause';
}

function labelOf(action: Action, { kind }: InboxEntry): string {
  if (action === 'resume') return kind === 'run' ? 'Resume' : 'Answer';
  return action === 'approve' ? 'Approve' : kind === 'run' ? 'Ask for changes' : 'Reject';
}

/** `inRun`: it is shown on its run's own page. */
export function InboxItem({ entry, inRun = false }: { entry: InboxEntry; inRun?: boolean }): ReactNode {
  const { id, kind, run, title, details, actions, lifts_at } = entry;
  const topic = topicOf(entry);
  const form = useRef<HTMLFormElement>(null);
  const answer = useAction<unknown, Decision>(path`/api/inbox/${id}`, (_, { action }) => {
    toast(`${DONE[action]}: ${title}`);
    return stale('/api/inbox');
  });
  function decide(action: Action): void {
    if (answer.isPending || !form.current!.reportValidity()) return;
    const { text, budget } = valuesOf(form.current!);
    answer.mutate({ action, text, budget_usd: budget ? Number(budget) : undefined });
  }
  // The diff itself takes the place of its summary, which begins at the first indented line.
  const reason = topic === 'diff' ? entry.reason.split('\n ')[0]! : entry.reason;
  return (
    <article className="card stack waits" aria-label={`${topic}: ${title}`}>
      <div className="head">
        <h2 className="row">
          <Badge state={topic} tone="warn" />
          {inRun ? 'This run needs you' : run ? <Link href={path`/runs/${run}`}>{title}</Link> : title}
        </h2>
        <span className="muted">
          {entry.repo} · <When time={entry.since} />
        </span>
      </div>
      <p className="text">
        <Message text={reason} />
      </p>
      {details && <pre tabIndex={0}>{revealed(details)}</pre>}
      {lifts_at && (
        <p className="muted">
          It goes on by itself <When time={lifts_at} />.
        </p>
      )}
      {topic === 'diff' && (
        <Boundary>
          <div className="excerpt">
            <RunDiffView run={run!} item={id} />
          </div>
        </Boundary>
      )}
      <form ref={form} className="row fields" onSubmit={(event) => event.preventDefault()}>
        {/* A follow-up's item has the id of a run that has ended, where nobody would read a remark. */}
        {id !== run && (
          <Field label={actions.includes('reject') ? 'Your remarks, or what should change' : 'Your answer'}>
            <textarea name="text" rows={2} />
          </Field>
        )}
        {kind === 'run' && topic === 'pause' && /budget/i.test(reason) && (
          <Field label="New budget for the run, in USD">
            <input name="budget" type="number" min="0" step="any" />
          </Field>
        )}
      </form>
      <Notice tone="bad" text={answer.error?.message} />
      <div className="row">
        {actions.map((action, index) => (
          <button
            key={action}
            className={index === 0 ? 'primary' : ''}
            aria-busy={answer.isPending && answer.variables.action === action}
            onClick={() => decide(action)}
          >
            {labelOf(action, entry)}
          </button>
        ))}
        {kind === 'run' && !inRun && <Abandon run={run!} />}
      </div>
    </article>
  );
}
