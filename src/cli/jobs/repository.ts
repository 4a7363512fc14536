import { TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { recordedRepoPath } from '../../jobs/list.ts';
import type { Runtime } from '../../system/runtime.ts';

/** What `--repo` names, as records name it. A mistyped path must not read as "nothing here". */
export async function knownRepository({ store }: Runtime, repo: string | undefined): Promise<string | undefined> {
  const repoPath = repo === undefined ? undefined : await recordedRepoPath(repo);
  if (repoPath && !(await exists(repoPath)) && (await store.list({ repoPath, limit: 1 })).length === 0) {
    throw new TriangleError('invalid_path', `There is no folder ${repoPath}, and no job names it. Check --repo.`);
  }
  return repoPath;
}
