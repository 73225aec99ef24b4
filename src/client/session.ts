import type { Client } from '@temporalio/client';
import type { Config, Variables } from '../config/config.ts';
import { loadConfig } from '../config/load-config.ts';
import { isEmbedded, runningServer } from '../temporal/server-info.ts';

export interface SessionOptions {
  /** Left out: this process's environment. */
  env?: Variables;
  envFile?: string;
  /** Told of slow things, such as an installation. */
  report?: (text: string) => void;
}

/** What every operation takes: the settings, and a connection to Temporal that is made on first use. */
export class Session {
  private connecting: Promise<Client> | undefined;
  /** The process of the embedded server that it is connected to. */
  private server: number | undefined;

  constructor(
    readonly config: Config,
    /** What a background worker inherits. */
    readonly environment: Variables,
    readonly report: (text: string) => void,
  ) {}

  static open({ env = process.env, envFile, report = () => undefined }: SessionOptions = {}): Session {
    return new Session(loadConfig({ env, envFile }), env, report);
  }

  temporal(): Promise<Client> {
    // A dashboard outlives the embedded server, whose successor may have another port.
    if (this.server && this.server !== runningServer(this.config)?.pid) void this.close();
    this.connecting ??= this.connect().catch((error: unknown) => {
      this.connecting = undefined;
      throw error;
    });
    return this.connecting;
  }

  private async connect(): Promise<Client> {
    const { connect, ensureSearchAttributes, findEndpoint } = await import('../temporal/connect.ts');
    const client = await connect(await findEndpoint(this.config, this.report));
    // Runs cannot even be listed without them. The embedded server starts with them.
    if (isEmbedded(this.config)) this.server = runningServer(this.config)?.pid;
    else await ensureSearchAttributes(client);
    return client;
  }

  async close(): Promise<void> {
    const { connecting } = this;
    this.connecting = this.server = undefined;
    await (await connecting?.catch(() => undefined))?.connection.close();
  }
}
