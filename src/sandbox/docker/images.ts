import { readFileSync } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type Docker from 'dockerode';
import split from 'split2';
import { pack } from 'tar-fs';
import { z } from 'zod';
import type { Config } from '../../config/config.ts';
import { FinalError, messageOf } from '../../domain/errors.ts';
import { packagePath } from '../../package-root.ts';
import { digest } from '../../util/digest.ts';
import { SingleFlight } from '../../util/single-flight.ts';
import type { ImageChoice } from '../backend.ts';
import { hasStatus } from './engine.ts';
import { contextInputs, packStage, resolveReferences, STAGE_DOCKERFILE } from './stages.ts';

type Report = (text: string) => void;

export const RUNTIME_FOLDER = '/daedalus/runtime';
const SHIPPED = { agent: 'daedalus', qa: 'daedalus-qa' } as const;
const REMEDIES = {
  build: 'Mend that, or name another `image` in the repo’s entry.',
  pull: 'Check the name. If its registry needs a login, run `docker pull` on it yourself first.',
};
const volumeSchema = z.object({ CreatedAt: z.string() });
const progressSchema = z.object({ stream: z.string().optional(), error: z.string().optional() });

/** The engine answers 200 at once, and reports a failure inside the stream. */
async function follow(progress: NodeJS.ReadableStream): Promise<void> {
  let log = '';
  for await (const line of pipeline(progress, split(), () => undefined) as AsyncIterable<string>) {
    const { stream = '', error } = progressSchema.parse(JSON.parse(line || '{}'));
    log = (log + stream).slice(-1500);
    if (error) throw new Error(stripVTControlCharacters(`${error}\n${log}`).trim());
  }
}

/** Builds and pulls. An image that is built here is tagged with a digest of its inputs. */
export class Images {
  private readonly flights = new SingleFlight<string>();
  /** When each volume that this worker has filled was made. */
  private readonly filled = new Map<string, string>();

  constructor(
    private readonly docker: Docker,
    private readonly settings: Config['images'],
  ) {}

  /** Returns the image's id. */
  ensure(choice: ImageChoice, report: Report): Promise<string> {
    if (choice.kind === 'named') return this.ensurePulled(choice.name, report, choice.anew);
    if (choice.kind === 'stage') return this.ensureStage(choice, report);
    if (choice.kind === 'dockerfile') {
      const tag = `daedalus-project:${digest(choice.dockerfile, choice.inputs)}`;
      return this.ensureBuilt(
        tag,
        choice.context,
        { dockerfile: choice.dockerfile, nocache: choice.anew },
        report,
      );
    }
    const name = this.settings[choice.kind];
    return name === `${SHIPPED[choice.kind]}:latest`
      ? this.ensureShipped(choice.kind, report)
      : this.ensurePulled(name, report);
  }

  /** Returns a volume that holds Linux builds of Node.js and the agent program, whatever the host is. */
  async ensureRuntime(report: Report): Promise<string> {
    const image = await this.ensureShipped('agent', report);
    const volume = `daedalus-runtime-${digest(image)}`;
    return this.flights.run(volume, async () => {
      // `docker volume prune` can come at any time, and the engine then makes an empty one of that name.
      const madeAt = async (): Promise<string> =>
        volumeSchema.parse(await this.docker.getVolume(volume).inspect()).CreatedAt;
      if (this.filled.has(volume) && this.filled.get(volume) === (await madeAt().catch(() => '')))
        return volume;
      // The engine fills an empty volume from the image when it creates a container on it.
      const container = await this.docker.createContainer({
        Image: image,
        Cmd: ['true'],
        HostConfig: { Mounts: [{ Type: 'volume', Source: volume, Target: RUNTIME_FOLDER }] },
      });
      await container.remove();
      this.filled.set(volume, await madeAt());
      return volume;
    });
  }

  private ensureShipped(target: 'agent' | 'qa', report: Report): Promise<string> {
    const buildargs: Record<string, string> = this.settings.base ? { BASE_IMAGE: this.settings.base } : {};
    const repo = SHIPPED[target];
    const tag = `${repo}:${digest(readFileSync(packagePath('Dockerfile'), 'utf8'), buildargs)}`;
    const context = (): Readable => pack(packagePath(''), { entries: ['Dockerfile'] }) as unknown as Readable;
    return this.ensureBuilt(tag, context, { target, buildargs }, report, { repo, tag: 'latest' });
  }

  /** Its digest covers the images that it builds on, so it is built again after any of them. */
  private async ensureStage(
    choice: Extract<ImageChoice, { kind: 'stage' }>,
    report: Report,
  ): Promise<string> {
    const { stage, repository, anew } = choice;
    const dockerfile = await resolveReferences(stage, (name) => {
      const earlier = stage.earlier.get(name);
      if (earlier) return this.ensureStage({ ...choice, stage: earlier, anew: false }, report);
      return name === 'agent' || name === 'qa' ? this.ensure({ kind: name }, report) : undefined;
    });
    const repo = repository(stage.name);
    const tag = `${repo}:${stage.name}-${digest(dockerfile, contextInputs(stage))}`;
    const options = { dockerfile: STAGE_DOCKERFILE, nocache: anew };
    return this.ensureBuilt(tag, () => packStage(stage, dockerfile), options, report, {
      repo,
      tag: stage.name,
    });
  }

  private ensureBuilt(
    tag: string,
    context: () => Readable,
    options: Docker.ImageBuildOptions,
    report: Report,
    alias?: { repo: string; tag: string },
  ): Promise<string> {
    return this.obtain(tag, 'build', options.nocache, async () => {
      report(
        `Building the image ${tag}. ${options.nocache ? 'This' : 'This happens once, and'} can take a few minutes.`,
      );
      const networkmode = this.settings.buildNetwork;
      await follow(
        await this.docker.buildImage(context(), { ...options, t: tag, forcerm: true, networkmode }),
      );
      if (alias) await this.docker.getImage(tag).tag(alias);
    });
  }

  private ensurePulled(name: string, report: Report, anew = false): Promise<string> {
    return this.obtain(name, 'pull', anew, async () => {
      report(`Pulling the image ${name}.`);
      // Without a tag the engine would pull every tag.
      await follow(await this.docker.pull(/[:@][^/]*$/.test(name) ? name : `${name}:latest`));
    });
  }

  private obtain(
    name: string,
    verb: keyof typeof REMEDIES,
    anew: boolean | undefined,
    fetch: () => Promise<void>,
  ): Promise<string> {
    const inspect = async (): Promise<string> => (await this.docker.getImage(name).inspect()).Id;
    const renew = async (): Promise<string> => {
      await fetch().catch((cause: unknown) => {
        throw new FinalError(`Docker could not ${verb} ${name}: ${messageOf(cause)}\n${REMEDIES[verb]}`);
      });
      return inspect();
    };
    return this.flights.run(name, () =>
      anew
        ? renew()
        : inspect().catch((error: unknown) => {
            if (!hasStatus(error, 404, 400)) throw error;
            return renew();
          }),
    );
  }
}
