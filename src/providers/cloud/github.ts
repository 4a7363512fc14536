import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';

export interface GitHubRepository {
  owner: string;
  repo: string;
}

/** Any scheme or the scp form. A suffix on the host is the usual way to pick one of several SSH keys. */
const REMOTE =
  /^(?:[a-z+]+:\/\/)?(?:[^/@]*@)?(?:www\.|ssh\.)?github\.com(?:-[\w-]+)?(?::\d+\/|:\/?|\/)([\w-]+)\/([\w.-]+?)(?:\.git)?\/?$/i;

/** The GitHub repository that a remote's URL names, if it names one. */
export function parseGitHubUrl(url: string): GitHubRepository | undefined {
  const [, owner, repo] = REMOTE.exec(url.trim()) ?? [];
  return owner && repo ? { owner, repo } : undefined;
}

/** The same, for a service that works nowhere else. */
export function requireGitHub(url: string, service: string, advice: string): GitHubRepository {
  const repository = parseGitHubUrl(url);
  if (repository) return repository;
  const problem = `${service} works only on GitHub, and the remote is ${clip(displayUrl(url), 200)}`;
  throw new TriangleError('unsupported_remote', `${problem}. ${advice}`);
}

/** A remote's URL without the credentials that it may hold. */
export function displayUrl(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1');
}
