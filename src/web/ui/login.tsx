import type { ReactNode } from 'react';
import { useAction } from './api.ts';
import { Field, Form } from './parts/forms.tsx';
import { Brand } from './parts/page.tsx';

export function Login(): ReactNode {
  const login = useAction<unknown, { token?: string }>('/login', () => location.reload());
  return (
    <main className="login">
      <div className="card stack">
        <h1>
          <Brand />
        </h1>
        <Form action={login} submit="Log in" onSubmit={({ token }) => login.mutate({ token })}>
          <Field
            label="Access token"
            hint="`daedalus web` prints it. It is also `auth-token` in config.json."
          >
            <input name="token" type="password" autoComplete="current-password" required autoFocus />
          </Field>
        </Form>
      </div>
    </main>
  );
}
