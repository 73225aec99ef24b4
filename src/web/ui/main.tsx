import { QueryClientProvider, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import { type ApiError, ask, queries, SESSION } from './api.ts';
import { Login } from './login.tsx';
import { Loaded } from './parts/states.tsx';
import { Shell } from './shell.tsx';
import { useDark } from './theme.ts';

/** Null for whoever is not logged in. */
function readSession(): Promise<{ auth: boolean } | null> {
  return ask<{ auth: boolean }>(SESSION).catch((error: ApiError) =>
    error.status === 401 ? null : Promise.reject(error),
  );
}

function Root(): ReactNode {
  const session = useQuery({ queryKey: [SESSION], queryFn: readSession });
  useDark();
  if (session.data === null) return <Login />;
  if (session.data) return <Shell auth={session.data.auth} />;
  return (
    <main className="login">
      <Loaded query={session}>{() => null}</Loaded>
    </main>
  );
}

createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={queries}>
    <Root />
  </QueryClientProvider>,
);
