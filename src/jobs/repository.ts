import { TriangleError } from '../base/errors.ts';
import { exists, realPath } from '../base/files.ts';
import { userPath } from '../base/home.ts';
import { repositoryRoot } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';

/**
 * A repository as records name it: the real path of its top folder. Other folders are taken as they are. In a team its
 * mirror comes first, which is what tasks name, while sessions and handoffs name the member's checkout.
 */
export async function recordedPaths({ team }: Runtime, place: string): Promise<[string, ...string[]]> {
  if (process.platform !== 'win32' && /^[A-Za-z]:[\\/]/.test(place)) return [place];
  const folder = await repositoryRoot(place).catch(() => realPath(userPath(place)));
  const mirror = await team?.mirrorFor(place);
  return mirror ? [mirror, folder] : [folder];
}

/** The same, where a mistyped path must not read as "nothing here". */
export async function knownPaths(runtime: Runtime, place: string): ReturnType<typeof recordedPaths> {
  const paths = await recordedPaths(runtime, place);
  const [first, folder = first] = paths;
  if ((await exists(folder)) || (await runtime.store.list({ repoPath: paths, limit: 1 })).length > 0) return paths;
  const problem = runtime.team
    ? `${place} is neither a folder nor the remote of any job`
    : `There is no folder ${folder}, and no job names it`;
  throw new TriangleError('invalid_path', ({ nameOf }) => `${problem}. Check ${nameOf('repoPath')}.`);
}

/** What a list calls a repository: in a team, a mirror goes by the name of its remote. */
export function listedRepository<Path extends string | null | undefined>({ team }: Pick<Runtime, 'team'>, path: Path) {
  return path && team ? team.nameOf(path) : path;
}
