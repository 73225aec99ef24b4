import type { Duplex } from 'node:stream';
import { MCP_PORT, MODEL_PORT, PROXY_PORT } from '../sandbox/layout.ts';
import { type EgressPolicy, loopbackPorts } from './destinations.ts';
import { type EgressObserver, EgressProxy } from './egress-proxy.ts';

/** The listed ports of the host's loopback that a sandbox gets on its own. */
export function forwardedPorts(listed: string[]): Map<number, string> {
  const ports = loopbackPorts(listed);
  for (const own of [MCP_PORT, MODEL_PORT, PROXY_PORT]) ports.delete(own);
  return ports;
}

/** Answers a sandbox's proxy port and its forwarded ports. */
export function forwardsOf(
  policy: EgressPolicy,
  observer: EgressObserver,
): Map<number, (connection: Duplex) => void> {
  const proxy = new EgressProxy(policy, observer);
  const forwards = new Map([[PROXY_PORT, (connection: Duplex) => proxy.accept(connection)]]);
  for (const [port, host] of forwardedPorts(policy.listed))
    forwards.set(port, (connection) => proxy.forward(connection, host, port));
  return forwards;
}
