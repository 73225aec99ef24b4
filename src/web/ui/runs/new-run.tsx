import { Plus } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { useLocation } from 'wouter';
import type { Project } from '../../api/project-schemas.ts';
import { path, useAction, useApi } from '../api.ts';
import { Dialog, Field, Form, type Values } from '../parts/forms.tsx';
import { toast } from '../parts/toasts.tsx';

interface Started {
  id: string;
  attached: boolean;
  notes: string[];
}

function requestOf({ source: _, budget, approve_plan, approve_diff, force, ...texts }: Values): object {
  const budget_usd = budget ? Number(budget) : undefined;
  return { ...texts, budget_usd, approve_plan: !!approve_plan, approve_diff: !!approve_diff, force: !!force };
}

function NewRunForm({ repo }: { repo?: string }): ReactNode {
  const [source, setSource] = useState('goal');
  const [, navigate] = useLocation();
  const projects = useApi<Project[]>('/api/projects').data ?? [];
  const list = useId();
  const start = useAction<Started, object>('/api/runs', ({ id, attached, notes }) => {
    toast(
      attached ? 'This ticket is running already, and this is its run.' : ['Started.', ...notes].join('\n'),
      notes.length > 0,
    );
    navigate(path`/runs/${id}`);
  });
  const isGoal = source === 'goal';
  const option = (name: string, label: string): ReactNode => (
    <label className="check">
      <input type="checkbox" name={name} /> {label}
    </label>
  );
  return (
    <Form action={start} submit="Start the run" onSubmit={(values) => start.mutate(requestOf(values))}>
      <div className="row" role="radiogroup" aria-label="Start from">
        {['goal', 'ticket'].map((each) => (
          <label key={each} className="check">
            <input type="radio" name="source" checked={each === source} onChange={() => setSource(each)} />{' '}
            From a {each}
          </label>
        ))}
      </div>
      {isGoal ? (
        <Field label="Goal">
          <textarea
            name="goal"
            rows={4}
            required
            placeholder="What should change, and how you would check it"
          />
        </Field>
      ) : (
        <Field label="Ticket" hint="Its id or its file, or an issue’s number or URL.">
          <input name="ticket" required />
        </Field>
      )}
      <Field
        label="Repo"
        hint={`A project’s name, a URL or a path.${isGoal ? '' : ' Leave it empty if the ticket names one.'}`}
      >
        <input
          name="repo"
          list={list}
          required={isGoal}
          autoComplete="off"
          defaultValue={repo ?? (isGoal && projects.length === 1 ? projects[0]!.name : '')}
        />
      </Field>
      <datalist id={list}>
        {projects.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div className="row fields">
        <Field label="Budget in USD">
          <input name="budget" type="number" min="0" step="any" placeholder="As configured" />
        </Field>
        <Field label="Base branch">
          <input name="base_branch" placeholder="The default one" />
        </Field>
      </div>
      {option('approve_plan', 'Let me approve the plan first')}
      {option('approve_diff', 'Let me approve the diff before it is pushed')}
      {!isGoal && option('force', 'Run it even if the ticket fails the quality gate')}
    </Form>
  );
}

export function NewRun({ repo, className = 'primary' }: { repo?: string; className?: string }): ReactNode {
  const label = (
    <>
      <Plus size={16} aria-hidden /> New run
    </>
  );
  return (
    <Dialog label={label} className={className} title="New run">
      {() => <NewRunForm repo={repo} />}
    </Dialog>
  );
}
