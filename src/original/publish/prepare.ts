import { join } from 'node:path';
import { explain, TriangleError } from '../../base/errors.ts';
import { ensureHome } from '../../base/home.ts';
import { withLock } from '../../base/lock.ts';
import { sha256 } from '../../base/text.ts';
import type { Caller } from '../../base/tool.ts';
import { parseGitHubUrl } from '../../providers/cloud/github.ts';
import { refuseIfShutDown } from '../../providers/jules/shutdown.ts';
import { git } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { commitSteps, type PublishStep } from './commit.ts';
import { destinationObstacle, localObstacle } from './obstacles.ts';
import { inspectProject, type Project, projectFolder } from './project.ts';
import { commitsAtRemote, createRepository, findDestination, pushCommit, repositoryName } from './remote.ts';
import { describe, type Progress } from './report.ts';
import type { PublishRequest } from './request.ts';
import { safetyProblem, scanOutgoing } from './safety.ts';

interface Outcome {
  status: 'DRY_RUN' | 'BLOCKED' | 'READY_FOR_JULES' | 'PUBLISHED_WITHOUT_GITHUB_SOURCE';
  reason?: string;
}

/** Gets a folder onto GitHub, where Jules can work on it, unless that would publish a secret. */
export async function prepareRepo(request: PublishRequest, runtime: Runtime, caller: Caller) {
  if (request.publish) refuseIfShutDown(runtime.env);
  requireConsent(request);
  const { paths, env } = runtime;
  const folder = await projectFolder(request.repoPath, paths);
  const prepare = async () => {
    const progress = await survey(folder, request, caller);
    const obstacle = safetyProblem(progress.safety) ?? (await localObstacle(progress.project, request, env));
    let outcome: Outcome = { status: 'BLOCKED', reason: obstacle };
    if (!request.publish) outcome = dryRun(progress, request, obstacle, caller);
    else if (!obstacle) outcome = await publish(progress, request, runtime, caller).catch(withActions(progress));
    return { ...outcome, ...(await describe(progress, request, env, caller.signal)) };
  };
  if (!request.publish) return prepare();
  await ensureHome(paths);
  return withLock(join(paths.cache, `publish-${sha256(folder).slice(0, 16)}.lock`), prepare);
}

function requireConsent({ publish, confirmPublish, visibility, confirmPublic }: PublishRequest): void {
  const refuse = (problem: string) => new TriangleError('confirmation_needed', `${problem} Ask the user first.`);
  if (publish && !confirmPublish) throw refuse('Publishing uploads the project, so it needs confirmPublish=true.');
  if (publish && visibility === 'public' && !confirmPublic) {
    throw refuse('Anyone can read a public repository, so it needs confirmPublic=true.');
  }
}

/** Inspects and scans, and changes nothing. Unless it will push, it takes the tracking refs for what the remote has. */
async function survey(folder: string, request: PublishRequest, { signal, progress }: Caller): Promise<Progress> {
  const project = await inspectProject(folder, request);
  const { remoteName, publish, push = true } = request;
  let sent: string[] = [];
  if (project.tip && project.remoteUrl) {
    sent = publish && push ? await commitsAtRemote(folder, remoteName, signal) : [`--remotes=${remoteName}`];
  }
  progress('Scanning for secrets');
  const safety = await scanOutgoing(project, outgoing(project, sent), signal);
  return { project, safety, actions: [], repoCreated: false, pushed: false };
}

function dryRun(progress: Progress, request: PublishRequest, obstacle: string | undefined, caller: Caller): Outcome {
  const { project } = progress;
  const { remoteName, visibility, push = true } = request;
  const steps = commitSteps(project, request.commitMessage, caller.signal).map(({ does }) => does);
  if (!project.remoteUrl && request.createRemote) {
    steps.push(`create the ${visibility} repository ${repositoryName(project.folder, request)}, as ${remoteName}`);
  }
  if (push && project.branch) steps.push(`push ${project.branch} to ${remoteName}`);
  progress.actions.push(...steps.map((step) => `would ${step}`));
  const reason = obstacle
    ? `Publishing would be blocked. ${obstacle}`
    : 'Nothing was changed. If the user agrees, call again with publish=true and confirmPublish=true.';
  return { status: 'DRY_RUN', reason };
}

async function publish(
  progress: Progress,
  request: PublishRequest,
  { env }: Runtime,
  caller: Caller,
): Promise<Outcome> {
  const { signal } = caller;
  const { remoteName, push = true } = request;
  const before = progress.project;
  const { folder } = before;
  const take = async (step: PublishStep) => {
    caller.progress(step.does);
    await step.run();
    progress.actions.push(`done: ${step.does}`);
  };

  const name = repositoryName(folder, request);
  const destination = before.remoteUrl ? undefined : await findDestination(name, request.githubOwner, env, signal);
  const obstacle = destination && (await destinationObstacle(destination, folder, request, signal));
  if (obstacle) return { status: 'BLOCKED', reason: obstacle };

  const steps = commitSteps(before, request.commitMessage, signal);
  for (const step of steps) await take(step);
  if (steps.length > 0) progress.project = await inspectProject(folder, request);
  const { branch, tip } = progress.project;
  if (!branch || !tip) return { status: 'BLOCKED', reason: 'The branch has no commit. Commit, then try again.' };
  // A hook, a filter or an editor can have put something into the commit that was not in the files.
  if (tip !== before.tip) {
    const added = outgoing(progress.project, before.tip ? [before.tip] : []);
    const safety = await scanOutgoing({ ...before, uncommitted: [] }, added, signal);
    const reason = safetyProblem(safety);
    if (reason) {
      progress.safety = safety;
      return { status: 'BLOCKED', reason };
    }
  }

  if (destination) {
    const { fullName, url, visibility } = destination;
    if (!visibility) {
      const run = () => createRepository(fullName, request.visibility, env, signal);
      await take({ does: `create the ${request.visibility} repository ${fullName}`, run });
    }
    await take({ does: `add the remote ${remoteName}`, run: () => git(folder, ['remote', 'add', remoteName, url]) });
    progress.repoCreated = !visibility;
    progress.visibility = visibility ?? request.visibility;
    progress.project.remoteUrl = url;
  }
  if (push) {
    await take({
      does: `push ${branch} to ${remoteName}`,
      run: () => pushCommit(folder, remoteName, branch, tip, signal),
    });
    progress.pushed = true;
  }
  if (!parseGitHubUrl(progress.project.remoteUrl ?? '')) {
    const reason = `${remoteName} is not on GitHub, so Jules cannot reach it. Pass a new remoteName to create one there.`;
    return { status: 'PUBLISHED_WITHOUT_GITHUB_SOURCE', reason };
  }
  return {
    status: 'READY_FOR_JULES',
    reason: push ? undefined : `Not pushed: Jules sees only what ${remoteName} has.`,
  };
}

/** The revisions that select what a push would send, given those that the remote has. */
function outgoing({ tip }: Project, sent: string[]): string[] {
  return tip ? [tip, '--not', ...sent] : [];
}

/** A failure part of the way says which steps were taken. Calling again goes on from there. */
function withActions({ actions }: Progress) {
  return (cause: unknown): never => {
    const { code, message } = explain(cause);
    throw new TriangleError(code, message, { details: { actions }, cause });
  };
}
