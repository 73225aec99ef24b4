import { buildImages, type BuildRequest } from '../../client/build-images.ts';
import type { Invocation } from '../context.ts';
import { print } from '../terminal.ts';

export default async function build({
  session,
  args,
  options,
}: Invocation<BuildRequest & { qa?: boolean }>): Promise<void> {
  const target = args[0] ?? options.target ?? (options.qa ? 'qa' : undefined);
  const images = await buildImages(session, { ...options, target });
  print(options.json, images, () => images.map(({ image }) => `${image} is up to date.`).join('\n'));
}
