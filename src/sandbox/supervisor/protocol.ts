/*
 * The supervisor serves HTTP/2 on its stdio, and the worker is the client:
 *
 *   PUT    /processes/ID              start a process (ProcessRequest), unless it exists
 *   HEAD   /processes/ID              200 if it exists
 *   POST   /processes/ID/input?key=K  write to its stdin, once for each key
 *   GET    /processes/ID/output?from=N  its stdout from byte N, until it ends
 *   POST   /processes/ID/stream       both its stdin and its stdout, if it is `streamed`
 *   GET    /processes/ID/exit         wait for its end (ProcessExit)
 *   DELETE /processes/ID              stop it
 *   GET    /calls                     a line `ID PORT` for each connection made to a forwarded port
 *   POST   /calls/ID                  take that connection over
 */

/** Set when stdin is a listening socket, and each worker has a connection to it in place of stdio. */
export const LISTEN_VARIABLE = 'SUPERVISOR_LISTENS';

export interface ProcessRequest {
  argv: string[];
  env: Record<string, string>;
  /** Its output has one reader, and is not kept. */
  streamed?: boolean;
}

export interface ProcessExit {
  code: number;
  /** The end of its stderr. */
  errors: string;
}

/** A process that prints more is stopped. */
export const MAX_OUTPUT_BYTES = 512 * 1024 * 1024;
