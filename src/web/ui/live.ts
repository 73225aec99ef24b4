import { WebSocket } from 'partysocket';
import { useEffect, useEffectEvent, useMemo, useState } from 'react';
import type { StoredEvent } from '../../domain/events.ts';
import type { Run } from '../api/schemas.ts';
import { path, queries, SESSION, socketUrl, stale, useApi } from './api.ts';

type Change =
  | { type: 'runs'; value: Run[] }
  | { type: 'inbox' | 'projects' | 'programmes' | 'schedules'; value: unknown }
  | { type: 'event'; event: StoredEvent }
  | { type: 'problem'; topic: string; message: string | null };

export const RECONNECT = { minReconnectionDelay: 300, maxReconnectionDelay: 3000 };

const RECOUNT_MS = 3000;

const listeners = new Set<(event: StoredEvent) => void>();

/** Keeps every view up to date from what the server pushes. Returns the latest runs, and what is amiss. */
export function useChanges(): { runs: Run[]; problems: string[] } {
  const [runs, setRuns] = useState<Run[]>([]);
  const [problems, setProblems] = useState<Record<string, string | null>>({});
  useEffect(() => {
    const socket = new WebSocket(socketUrl('/api/changes'), [], RECONNECT);
    const seen = new Map<string, string>();
    let recount: number | undefined;
    socket.onopen = () => {
      setProblems({});
      if (seen.size > 0) void stale('/api/');
    };
    socket.onclose = () => {
      setProblems({ server: 'The connection to the dashboard’s server is lost. Trying again…' });
      void stale(SESSION);
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const change = JSON.parse(data) as Change;
      if (change.type === 'event') {
        for (const listener of listeners) listener(change.event);
        if (change.event.type === 'cost')
          recount ??= setTimeout(() => void stale('/api/cost').then(() => (recount = undefined)), RECOUNT_MS);
      } else if (change.type === 'problem')
        setProblems((known) => ({ ...known, [change.topic]: change.message }));
      else if (change.type === 'runs') {
        setRuns(change.value);
        for (const run of change.value) {
          const text = JSON.stringify(run);
          if (seen.get(run.id) !== text) void stale(`/api/runs/${run.id}`);
          seen.set(run.id, text);
        }
        for (const start of ['/api/runs?', '/api/cost']) void stale(start);
      } else {
        // An answer that is under way is older than this.
        const queryKey = [`/api/${change.type}`];
        void queries.cancelQueries({ queryKey }).then(() => queries.setQueryData(queryKey, change.value));
        void stale(`/api/${change.type}/`);
      }
    };
    return () => {
      socket.onclose = null;
      socket.close();
    };
  }, []);
  return { runs, problems: [...new Set(Object.values(problems).filter((each) => each !== null))] };
}

function usePushed(run: string, onEvent: (event: StoredEvent) => void): void {
  const listener = useEffectEvent((event: StoredEvent) => event.workflow_id === run && onEvent(event));
  useEffect(() => {
    const own = (event: StoredEvent): void => void listener(event);
    listeners.add(own);
    return () => void listeners.delete(own);
  }, []);
}

/** A run's status counts only its finished steps, and a step can take an hour. */
export function useCost({ id, cost_usd, ended_at }: Run): number {
  const [pushed, setPushed] = useState(0);
  usePushed(id, (event) => event.type === 'cost' && setPushed(event.cost_usd));
  return ended_at ? cost_usd : Math.max(cost_usd, pushed);
}

/** A run's events: those so far, and each new one as it is pushed. */
export function useEvents(run: string): { events: StoredEvent[]; error: Error | null } {
  const { data, error } = useApi<StoredEvent[]>(path`/api/runs/${run}/events`);
  const [pushed, setPushed] = useState<StoredEvent[]>([]);
  usePushed(run, (event) => setPushed((earlier) => [...earlier, event]));
  const events = useMemo(
    () => [...new Map([...(data ?? []), ...pushed].map((event) => [event.id, event])).values()],
    [data, pushed],
  );
  return { events, error };
}

/** The time, anew every so often while `ticks`. */
export function useNow(ticks: boolean, everyMs = 1000): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = ticks ? setInterval(() => setTick((tick) => tick + 1), everyMs) : undefined;
    return () => clearInterval(timer);
  }, [ticks, everyMs]);
  return Date.now();
}
