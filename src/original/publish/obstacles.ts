import type { Env } from '../../base/home.ts';
import { clip } from '../../base/text.ts';
import { findProgram } from '../../system/process.ts';
import type { Project } from './project.ts';
import { type Destination, holdsOtherWork, repositoryName } from './remote.ts';
import type { PublishRequest } from './request.ts';

/** What stands in the way on this machine, secrets aside, with the way out. */
export async function localObstacle(project: Project, request: PublishRequest, env: Env): Promise<string | undefined> {
  const { branch, tip, uncommitted } = project;
  if (project.isUnfinished) return 'A merge, rebase or cherry-pick is under way. Finish or abort it first.';
  if (!branch) return 'HEAD is detached. Switch to a branch, or name one with branch.';
  if (!tip && !project.isCheckedOut) return `There is no branch ${branch}. Create it, or name another.`;
  if (!tip && uncommitted.length === 0) return 'The folder holds no file to publish. Check repoPath.';
  const edits = uncommitted.filter((path) => path !== '.gitignore');
  if (tip && edits.length > 0 && !request.commitChanges) {
    return `There are uncommitted changes (${clip(edits.join(', '), 200)}). Commit them, or pass commitChanges=true.`;
  }
  if (project.remoteUrl) return undefined;
  if (!request.createRemote) return `There is no remote ${request.remoteName}. Add it, or pass createRemote=true.`;
  if (!repositoryName(project.folder, request)) return 'A GitHub name needs Latin letters or digits. Pass repoName.';
  if (await findProgram('gh', env)) return undefined;
  return 'Creating the repository needs the GitHub CLI. Install gh and run `gh auth login`, or add the remote yourself.';
}

/** A repository of that name can be left from an earlier attempt, but it can also be something else entirely. */
export async function destinationObstacle(
  { fullName, url, visibility }: Destination,
  folder: string,
  request: PublishRequest,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!visibility) return undefined;
  if (visibility !== 'private' && visibility !== request.visibility) {
    const consent = `visibility=${visibility}${visibility === 'public' ? ' and confirmPublic=true' : ''}`;
    return `${fullName} exists and is ${visibility}. Choose another repoName, or pass ${consent}.`;
  }
  if (!(await holdsOtherWork(folder, url, signal))) return undefined;
  return `${fullName} exists and holds other commits. Choose another repoName, or add it as the remote yourself.`;
}
