import { messageOf } from '../domain/errors.ts';

/** When every address of a host fails, Node's error has no message of its own. `fetch` and the SDKs wrap it. */
export function causeOf(error: unknown): string {
  const { errors = [error], cause } = error as { errors?: unknown[]; cause?: unknown };
  return cause instanceof Error ? causeOf(cause) : errors.map(messageOf).join('; ');
}
