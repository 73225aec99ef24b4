import { X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Message } from './states.tsx';

const SHOWN_MS = 5000;

interface Toast {
  text: string;
  stays: boolean;
}

/** Says that something was done, also where its button is gone by then. A warning `stays` until it is dismissed. */
export function toast(text: string, stays = false): void {
  dispatchEvent(new CustomEvent<Toast>('toast', { detail: { text, stays } }));
}

export function Toasts(): ReactNode {
  const [shown, setShown] = useState<Toast[]>([]);
  const dismiss = (one: Toast): void => setShown((all) => all.filter((each) => each !== one));
  useEffect(() => {
    const show = (event: Event): void => {
      const { detail } = event as CustomEvent<Toast>;
      setShown((all) => [...all.filter(({ text }) => text !== detail.text), detail]);
      if (!detail.stays) setTimeout(() => dismiss(detail), SHOWN_MS);
    };
    addEventListener('toast', show);
    return () => removeEventListener('toast', show);
  }, []);
  return (
    <div className="toasts" role="status">
      {shown.map((each) => (
        <div key={each.text}>
          <p className="text">
            <Message text={each.text} />
          </p>
          <button className="icon" aria-label="Dismiss" onClick={() => dismiss(each)}>
            <X size={16} aria-hidden />
          </button>
        </div>
      ))}
    </div>
  );
}
