import type { UseQueryResult } from '@tanstack/react-query';
import { Component, type ReactNode, Suspense } from 'react';
import type { Tone } from './badge.tsx';
import { revealed } from './revealed.ts';

/** Daedalus's own messages put commands in backticks. */
export function Message({ text }: { text: string }): ReactNode {
  return revealed(text)
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Notice({
  tone,
  text,
  children,
}: {
  tone: Tone;
  text?: string | null;
  children?: ReactNode;
}): ReactNode {
  if (!text) return null;
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <p className="text">
        <Message text={text} />
      </p>
      {children}
    </div>
  );
}

export function Empty({
  title,
  hint,
  children,
}: {
  title: string;
  hint?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {hint && (
        <p>
          <Message text={hint} />
        </p>
      )}
      {children}
    </div>
  );
}

function Loading(): ReactNode {
  return (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}

type Query<T> = Pick<UseQueryResult<T>, 'data' | 'error'> & { refetch(): unknown };

/** What was loaded earlier stays in sight when a later try fails. */
export function Loaded<T>({
  query,
  children,
}: {
  query: Query<T>;
  children: (data: T) => ReactNode;
}): ReactNode {
  const { data, error } = query;
  return (
    <>
      <Notice tone="bad" text={error?.message}>
        <button onClick={() => query.refetch()}>Try again</button>
      </Notice>
      {data !== undefined ? children(data) : !error && <Loading />}
    </>
  );
}

/** For parts whose code is loaded on first use, and which may fail on what they are given. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    return (
      <Notice tone="bad" text={`This could not be shown: ${error.message}`}>
        <button onClick={() => location.reload()}>Reload</button>
      </Notice>
    );
  }
}

interface EachProps<T> {
  query: Query<T[]>;
  empty: string;
  hint: string;
  children: (item: T) => ReactNode;
}

export function Each<T>({ query, empty, hint, children }: EachProps<T>): ReactNode {
  return (
    <Loaded query={query}>
      {(items) => (items.length > 0 ? items.map(children) : <Empty title={empty} hint={hint} />)}
    </Loaded>
  );
}
