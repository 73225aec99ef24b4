import type { ReactNode } from 'react';
import { MAX_STEERING_CHARACTERS } from '../../../domain/protocol.ts';
import { plural } from '../../../domain/text.ts';
import type { Run } from '../../api/schemas.ts';
import { path, useAction } from '../api.ts';
import { Confirm, Field, Form } from '../parts/forms.tsx';
import { toast } from '../parts/toasts.tsx';

export function Abandon({ run }: { run: string }): ReactNode {
  return (
    <Confirm
      label="Abandon"
      question={`Abandon the run ${run}?`}
      consequence="Its agents stop, and nothing more is pushed. The work so far stays on disk."
      url={path`/api/runs/${run}/abandon`}
    />
  );
}

export function Steer({ run: { id, pending_feedback } }: { run: Run }): ReactNode {
  const steer = useAction<unknown, { text?: string }>(path`/api/runs/${id}/steer`, () =>
    toast('Sent to the agents.'),
  );
  const hint =
    pending_feedback > 0
      ? `${plural(pending_feedback, 'message')} not read yet.`
      : 'Running agents read it at their next tool call, and so does every later step. Ctrl+Enter sends it.';
  return (
    <div className="card steer">
      <Form
        action={steer}
        submit="Send"
        onSubmit={({ text }, form) => steer.mutate({ text }, { onSuccess: () => form.reset() })}
      >
        <Field label="Steer the agents" hint={hint}>
          <textarea name="text" rows={1} required maxLength={MAX_STEERING_CHARACTERS} />
        </Field>
      </Form>
    </div>
  );
}
