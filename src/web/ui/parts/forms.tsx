import { X } from 'lucide-react';
import {
  cloneElement,
  type HTMLAttributes,
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  useId,
  useState,
} from 'react';
import { useAction } from '../api.ts';
import { Message, Notice } from './states.tsx';

/** The fields that are filled in. */
export type Values = Record<string, string | undefined>;

export function valuesOf(form: HTMLFormElement): Values {
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== '')) as Values;
}

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: ReactElement<HTMLAttributes<HTMLElement>>;
}): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && (
        <small id={`${id}-hint`}>
          <Message text={hint} />
        </small>
      )}
    </div>
  );
}

interface FormProps {
  action: { isPending: boolean; error: Error | null };
  submit: string;
  danger?: boolean;
  onSubmit: (values: Values, form: HTMLFormElement) => void;
  children: ReactNode;
}

function submitOnControlEnter({
  key,
  ctrlKey,
  metaKey,
  currentTarget,
}: KeyboardEvent<HTMLFormElement>): void {
  if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.requestSubmit();
}

export function Form({ action, submit, danger, onSubmit, children }: FormProps): ReactNode {
  return (
    <form
      className="stack"
      onKeyDown={submitOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (!action.isPending) onSubmit(valuesOf(event.currentTarget), event.currentTarget);
      }}
    >
      {children}
      <Notice tone="bad" text={action.error?.message} />
      <div className="row">
        <button className={danger ? 'danger solid' : 'primary'} aria-busy={action.isPending}>
          {submit}
        </button>
      </div>
    </form>
  );
}

interface DialogProps {
  /** Of the button that opens it. */
  label: ReactNode;
  className?: string;
  title: string;
  children: (close: () => void) => ReactNode;
}

function show(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
  dialog?.querySelector<HTMLElement>('textarea, input:not([type=radio])')?.focus();
}

export function Dialog({ label, className, title, children }: DialogProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const id = useId();
  // Closing it, and not just removing it, hands the focus back to the button.
  const close = (): void => (document.getElementById(id) as HTMLDialogElement | null)?.close();
  return (
    <>
      <button type="button" className={className} onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && (
        <dialog id={id} ref={show} onClose={() => setOpen(false)} aria-label={title}>
          <div className="stack">
            <div className="head">
              <h2>{title}</h2>
              <button className="icon" aria-label="Close" onClick={close}>
                <X size={18} aria-hidden />
              </button>
            </div>
            {children(close)}
          </div>
        </dialog>
      )}
    </>
  );
}

interface ConfirmProps<Reply> {
  label: string;
  question: string;
  consequence: string;
  url: string;
  method?: string;
  onDone?: (reply: Reply) => void;
}

/** A button for what cannot be taken back. */
export function Confirm<Reply>({
  label,
  question,
  consequence,
  url,
  method,
  onDone,
}: ConfirmProps<Reply>): ReactNode {
  const action = useAction<Reply>(url, onDone, method);
  return (
    <Dialog label={label} className="danger" title={question}>
      {(close) => (
        <Form
          action={action}
          submit={label}
          danger
          onSubmit={() => action.mutate(undefined, { onSuccess: close })}
        >
          <p>{consequence}</p>
        </Form>
      )}
    </Dialog>
  );
}
