import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import type { Project } from '../../api/project-schemas.ts';
import { path, stale, useAction } from '../api.ts';
import { Confirm, Dialog, Field, Form } from '../parts/forms.tsx';
import { Notice } from '../parts/states.tsx';
import { toast } from '../parts/toasts.tsx';

export function SessionButtons({
  project: { name, state },
  attached = false,
}: {
  project: Project;
  attached?: boolean;
}): ReactNode {
  const start = useAction(path`/api/projects/${name}/start`, () => stale('/api/projects'));
  if (state === 'stopped' || start.isPending) {
    return (
      <>
        <button aria-busy={start.isPending} onClick={() => start.isPending || start.mutate()}>
          {start.isPending ? 'Starting…' : 'Start'}
        </button>
        <Notice tone="bad" text={start.error?.message} />
      </>
    );
  }
  return (
    <>
      {!attached && (
        <Link className="button primary" href={path`/projects/${name}/terminal`}>
          Attach
        </Link>
      )}
      <Confirm<{ notes: string[] }>
        label="Stop"
        question={`Stop the session of ${name}?`}
        consequence="Its agent, and every program in its sandbox, ends. The files stay as they are."
        url={path`/api/projects/${name}/stop`}
        onDone={({ notes }) => toast([`${name} is stopped.`, ...notes].join('\n'), notes.length > 0)}
      />
    </>
  );
}

export function Rename({ name }: { name: string }): ReactNode {
  const [, navigate] = useLocation();
  const rename = useAction<Project, { newName?: string }>(path`/api/projects/${name}/rename`, (renamed) =>
    navigate(path`/projects/${renamed.name}`, { replace: true }),
  );
  return (
    <Dialog label="Rename" title={`Rename ${name}`}>
      {(close) => (
        <Form
          action={rename}
          submit="Rename"
          onSubmit={(values) => rename.mutate(values, { onSuccess: close })}
        >
          <Field label="New name" hint="Its folder keeps its own name.">
            <input name="newName" defaultValue={name} required />
          </Field>
        </Form>
      )}
    </Dialog>
  );
}
