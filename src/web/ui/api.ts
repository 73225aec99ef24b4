import {
  QueryClient,
  useMutation,
  type UseMutationResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';

export const queries = new QueryClient({
  // The server says when something has changed. It is often on this machine, so being offline is no bar.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

export const SESSION = '/api/session';

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** A path, with each value escaped. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function ask<T>(url: string, method = 'GET', body?: object): Promise<T> {
  const reply = await fetch(url, { method, body: body && JSON.stringify(body) }).catch(() => {
    throw new ApiError('The dashboard’s server does not answer. Start it with `daedalus web`.', 0);
  });
  const value = (await reply.json().catch(() => ({}))) as { error?: string };
  if (reply.ok) return value as T;
  if (reply.status === 401 && url !== SESSION) void stale(SESSION);
  throw new ApiError(value.error ?? `The server answered ${reply.status}.`, reply.status);
}

/** What a route answers. It is asked again when `version` changes, and keeps the last answer meanwhile. */
export function useApi<T>(url: string, version?: string | number | null): UseQueryResult<T> {
  return useQuery({
    queryKey: version === undefined ? [url] : [url, version],
    queryFn: () => ask<T>(url),
    placeholderData: (last, query) => (query?.queryKey[0] === url ? last : undefined),
  });
}

/** Has every route with this start asked again. */
export function stale(start: string): Promise<void> {
  return queries.invalidateQueries({ predicate: ({ queryKey }) => String(queryKey[0]).startsWith(start) });
}

export function useAction<Reply = unknown, Body extends object | void = void>(
  url: string,
  onSuccess?: (reply: Reply, body: Body) => unknown,
  method = 'POST',
): UseMutationResult<Reply, Error, Body> {
  return useMutation({ mutationFn: (body: Body) => ask<Reply>(url, method, body ?? {}), onSuccess });
}

export function socketUrl(url: string): string {
  return `${location.origin.replace(/^http/, 'ws')}${url}`;
}
