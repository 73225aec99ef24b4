import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Project } from '../../api/project-schemas.ts';
import type { Programme } from '../../api/standing-schemas.ts';
import { path, stale, useAction, useApi } from '../api.ts';
import { Dialog, Field, Form } from '../parts/forms.tsx';

type Dependency = Programme['deps'][number];

const STRATEGIES: Dependency['strategy'][] = ['notify', 'auto', 'manual'];

function ProgrammeForm({ programme, close }: { programme?: Programme; close: () => void }): ReactNode {
  const registered = useApi<Project[]>('/api/projects').data?.map(({ name }) => name) ?? [];
  const [projects, setProjects] = useState(programme?.projects ?? []);
  const [deps, setDeps] = useState(programme?.deps ?? []);
  const url = programme ? path`/api/programmes/${programme.name}` : '/api/programmes';
  const save = useAction<unknown, object>(
    url,
    () => stale('/api/programmes').then(close),
    programme ? 'PUT' : 'POST',
  );
  function toggle(name: string): void {
    setProjects(projects.includes(name) ? projects.filter((each) => each !== name) : [...projects, name]);
    setDeps(deps.filter(({ upstream, downstream }) => upstream !== name && downstream !== name));
  }
  const choice = (index: number, field: keyof Dependency, options: string[]): ReactNode => (
    <select
      aria-label={`The ${field} of dependency ${index + 1}`}
      value={deps[index]![field]}
      onChange={({ target }) => setDeps(deps.with(index, { ...deps[index]!, [field]: target.value }))}
    >
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
  return (
    <Form action={save} submit="Save" onSubmit={(values) => save.mutate({ ...values, projects, deps })}>
      {!programme && (
        <Field label="Name">
          <input name="name" required />
        </Field>
      )}
      <Field label="Description">
        <input name="description" defaultValue={programme?.description} />
      </Field>
      <h3>Projects</h3>
      <div className="row">
        {[...new Set([...registered, ...(programme?.projects ?? [])])].map((name) => (
          <label key={name} className="check">
            <input type="checkbox" checked={projects.includes(name)} onChange={() => toggle(name)} /> {name}
          </label>
        ))}
        {registered.length === 0 && <span className="muted">No project is registered yet.</span>}
      </div>
      <h3>Dependencies</h3>
      {deps.map((_, index) => (
        <div key={index} className="row">
          {choice(index, 'downstream', projects)} depends on {choice(index, 'upstream', projects)}
          {choice(index, 'strategy', STRATEGIES)}
          <button
            type="button"
            className="icon"
            aria-label={`Remove dependency ${index + 1}`}
            onClick={() => setDeps(deps.toSpliced(index, 1))}
          >
            <X size={16} aria-hidden />
          </button>
        </div>
      ))}
      <small>
        After a change upstream, notify asks you first, auto starts a run, and manual does nothing.
      </small>
      <div className="row">
        <button
          type="button"
          disabled={projects.length < 2}
          onClick={() =>
            setDeps([...deps, { upstream: projects[0]!, downstream: projects.at(-1)!, strategy: 'notify' }])
          }
        >
          Add a dependency
        </button>
      </div>
    </Form>
  );
}

/** Without a programme, it makes one. */
export function EditProgramme({ programme }: { programme?: Programme }): ReactNode {
  const title = programme ? `Edit ${programme.name}` : 'New programme';
  return (
    <Dialog label={programme ? 'Edit' : title} title={title}>
      {(close) => <ProgrammeForm programme={programme} close={close} />}
    </Dialog>
  );
}
