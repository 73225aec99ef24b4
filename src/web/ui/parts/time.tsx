import type { ReactNode } from 'react';
import { useNow } from '../live.ts';

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function When({
  time,
  inFull = false,
}: {
  time: string | null | undefined;
  inFull?: boolean;
}): ReactNode {
  const now = useNow(true, 30_000);
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return <span className="muted">never</span>;
  const ms = date.getTime() - now;
  const unit = UNITS.find(([, length]) => Math.abs(ms) >= length);
  const roughly = unit
    ? relative.format(Math.trunc(ms / unit[1]), unit[0])
    : ms > 5000
      ? 'in a moment'
      : 'just now';
  return (
    <time dateTime={date.toISOString()} title={exact.format(date)}>
      {inFull ? `${exact.format(date)} (${roughly})` : roughly}
    </time>
  );
}
