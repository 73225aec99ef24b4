import { QueryClientProvider } from '@tanstack/react-query';
import { type ReactNode, useLayoutEffect } from 'react';
import { createRoot } from 'react-dom/client';
import { ApiError, queries, SESSION, useApi } from './api.ts';
import { Login } from './login.tsx';
import { Loaded } from './parts/states.tsx';
import { Shell } from './shell.tsx';
import { useDark } from './theme.ts';

function Root(): ReactNode {
  const session = useApi<{ auth: boolean }>(SESSION);
  const [dark] = useDark();
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = dark ? 'dark' : 'light'), [dark]);
  if (session.error instanceof ApiError && session.error.status === 401) return <Login />;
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
