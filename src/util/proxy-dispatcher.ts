import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import type { Variables } from '../config/config.ts';

/** Goes through the proxy that the environment names, except to this machine itself. */
export function proxyDispatcher(variables: Variables): Dispatcher {
  const noProxy = `localhost,127.0.0.1,[::1],${variables.no_proxy ?? variables.NO_PROXY ?? ''}`;
  return new EnvHttpProxyAgent({ noProxy });
}
