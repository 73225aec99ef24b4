import { InputError } from '../domain/errors.ts';
import type { Variables } from './config.ts';
import type { Source } from './variables.ts';

/**
 * One service's keys, all from the first source that has any. A lone key may join a lone endpoint,
 * but half of a pair is never swapped: the key could then reach a host that it was not made for.
 */
export function keysFor(
  sources: readonly Source[],
  names: string[],
  endpoint?: string,
): (string | undefined)[] {
  const keysIn = (values: Variables): (string | undefined)[] => names.map((name) => values[name]);
  const keySource = sources.find(({ values }) => keysIn(values).some(Boolean));
  if (!keySource) return [];
  const keys = keysIn(keySource.values);
  const endpointSource = endpoint && sources.find(({ values }) => values[endpoint]);
  if (!endpointSource) return keys;

  const ownEndpoint = keySource.values[endpoint];
  const splitsPair = ownEndpoint
    ? ownEndpoint !== endpointSource.values[endpoint]
    : keysIn(endpointSource.values).some((key) => key !== undefined && !keys.includes(key));
  if (splitsPair) {
    const name = names[keys.findIndex(Boolean)];
    throw new InputError(
      `${name} comes from ${keySource.name} but ${endpoint} from ${endpointSource.name}, and one of them ` +
        'belongs to another pair. Set both in the same place, or unset the one that you did not mean.',
    );
  }
  return keys;
}
