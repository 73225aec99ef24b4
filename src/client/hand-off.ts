import { InputError } from '../domain/errors.ts';
import { LocalRepo } from './local-repo.ts';
import type { Session } from './session.ts';

/** A chat is about its own folder, so neither `TARGET_REPO_URL` nor the example repo may stand in for that. */
export async function repoToHandOff({ config }: Session, folder: string): Promise<string> {
  const local = await LocalRepo.holding(folder, config.variables);
  if (!local) {
    throw new InputError(
      `${folder} is in no git repo, so nothing was started. Run \`git init\` and commit, or use \`daedalus run "task" --repo REPO\`.`,
    );
  }
  return local.root;
}
