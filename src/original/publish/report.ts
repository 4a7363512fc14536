import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { displayUrl, parseGitHubUrl } from '../../providers/cloud/github.ts';
import { JulesClient } from '../../providers/jules/client.ts';
import { findSource, notConnected } from '../../providers/jules/sources.ts';
import type { Project } from './project.ts';
import { repositoryName } from './remote.ts';
import type { PublishRequest } from './request.ts';
import type { Safety } from './safety.ts';

/** What is known so far. It is filled in as publishing goes on, so that any ending can say what was done. */
export interface Progress {
  project: Project;
  safety: Safety;
  actions: string[];
  repoCreated: boolean;
  pushed: boolean;
  /** Set only where we created the GitHub repository or looked it up. */
  visibility?: string;
}

/** The answer's `git`, `github` and `jules`, with the fields that the Python program gave them. */
export async function describe(progress: Progress, request: PublishRequest, env: Env, signal: AbortSignal) {
  const { project, safety, actions, repoCreated, pushed } = progress;
  const { folder, isRepo, branch = null, tip = null, remoteUrl } = project;
  const { remoteName, githubOwner, publish } = request;
  const existing = remoteUrl && parseGitHubUrl(remoteUrl);
  const githubSource = existing ? `${existing.owner}/${existing.repo}` : null;
  const plannedRepo = repositoryName(folder, request);
  const plannedFullName = githubOwner ? `${githubOwner}/${plannedRepo}` : null;
  const plan = { plannedOwner: githubOwner ?? null, plannedRepo, plannedFullName, visibility: request.visibility };
  const source = remoteUrl ? githubSource : plannedFullName;
  const normalizedSource = source && `sources/github/${source}`;
  return {
    repoPath: folder,
    publish,
    git: {
      isRepo,
      branch,
      commit: tip,
      remoteName,
      remoteUrl: remoteUrl ? displayUrl(remoteUrl) : null,
      githubSource,
      dirty: project.uncommitted.length > 0,
      pushed,
    },
    github: { source: githubSource, repoCreated, ...(remoteUrl ? { visibility: progress.visibility } : plan) },
    jules: {
      source,
      normalizedSource,
      apiKeyPresent: Boolean(env.JULES_API_KEY?.trim()),
      ...(request.checkJulesSource && normalizedSource && (await lookUpSource(normalizedSource, env, signal))),
    },
    safety,
    actions,
  };
}

async function lookUpSource(name: string, env: Env, signal: AbortSignal) {
  try {
    const source = await findSource(new JulesClient(env, signal), name);
    if (source) return { visible: true, normalizedSource: source.name };
    return { visible: false, visibilityNote: notConnected(name) };
  } catch (error) {
    if (error instanceof TriangleError) return { visible: null, visibilityError: error.message };
    throw error;
  }
}
