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

/** A remote's URL without the credentials that it may hold. */
export function displayUrl(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1');
}
