import { sep } from 'node:path';
import type { Store } from '../../ledger/store.ts';
import { exists } from '../base/files.ts';
import { type HomePaths, userPath } from '../base/home.ts';
import { currentBranch, repositoryRoot } from '../system/git.ts';
import { identify, mirrorOf, remoteOfCheckout, repositoryName } from './repositories.ts';

/** What a person's word for a repository stands for. It makes no mirror, and asks no remote. */
export async function mirrorFor(paths: HomePaths, store: Store, place: string): Promise<string | undefined> {
  const path = userPath(place);
  if (path.startsWith(paths.mirrors + sep)) return path;
  const checkout = (await exists(path)) && (await repositoryRoot(path).catch(() => undefined));
  const remote = checkout ? remoteOfCheckout(checkout, await currentBranch(checkout)) : identify(place, process.cwd());
  const name = (await remote.catch(() => undefined))?.name;
  if (checkout) return name && mirrorOf(paths, name);
  // Any other text has the form of a path or of a name, so only a job can show that it is one.
  for (const each of [
    name,
    repositoryName(`https://${place}`),
    place.startsWith('local/') && repositoryName(place.slice(5)),
  ]) {
    const repoPath = each && mirrorOf(paths, each);
    const [job] = repoPath ? await store.list({ repoPath, limit: 1 }) : [];
    if (repoPath && job?.repoPath === repoPath) return repoPath;
  }
  return undefined;
}
