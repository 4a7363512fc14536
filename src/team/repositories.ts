import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TriangleError } from '../base/errors.ts';
import { realPath } from '../base/files.ts';
import { fileName, type HomePaths } from '../base/home.ts';
import { tryGit } from '../system/git.ts';
import { authorIn, isPushed, pushRemoteOf, remoteOf } from '../tasks/remote.ts';
import { hasMirror, pointMirror } from '../workspaces/mirror.ts';

const WITH_SCHEME = /^(?:https?|git|ssh|git\+ssh):\/\/(?:[^/]*@)?(\w[\w.-]*|\[[\da-f:]+\])(?::\d+)?(\/.+)$/i;
const SCP_LIKE = /^(?:\w[^/@:]*@)?(\w[\w.-]+):(?!:|\/\/)(.+)$/;

/**
 * What the team calls the repository behind a URL, such as `github.com/acme/app`, however each member reaches it.
 * Undefined for anything but a plain URL or a full path, since git takes some other forms as a command.
 */
export function repositoryName(url: string): string | undefined {
  const [, host, path = url] = WITH_SCHEME.exec(url) ?? SCP_LIKE.exec(url) ?? [];
  if (!host && !isAbsolute(url)) return undefined;
  const parts = (host ? `${host}/${path}`.toLowerCase() : `local/${path}`)
    .replace(/[/\\]?\.git[/\\]*$/, '')
    .split(/[/\\]+/);
  // Dots stay, except where they would lead out of the folder or name a git directory.
  const safe = parts
    .filter(Boolean)
    .map((part) => (/^\.(\.|git)?$/i.test(part) ? fileName(part) : part.split('.').map(fileName).join('.')));
  return safe.join('/');
}

export function mirrorOf(paths: HomePaths, name: string): string {
  return join(paths.mirrors, name);
}

export function nameOfMirror(paths: HomePaths, mirror: string): string {
  return relative(paths.mirrors, mirror).replaceAll(sep, '/');
}

/** A remote as git's configuration in `folder` has it, with a path made absolute, and its name. */
export async function identify(written: string, folder: string): Promise<{ url: string; name: string }> {
  const isPath = !/^[^/\\]{2,}:/.test(written);
  const path = written.startsWith('file://') ? fileURLToPath(written) : isPath && resolve(folder, written);
  const url = path ? await realPath(path) : written;
  const name = repositoryName(url);
  if (name) return { url, name };
  const next = 'Use an https or ssh URL, or the path of a bare repository.';
  throw new TriangleError('no_remote', `A team cannot reach the remote ${withoutSignIn(written)}. ${next}`);
}

/** The remote that a checkout's branch belongs to. */
export async function remoteOfCheckout(checkout: string, branch = '') {
  const remote = await remoteOf(checkout, branch);
  if (remote) return { remote, ...(await identify(remote.url, checkout)) };
  const next = 'Add one with `git remote add origin URL`, and push.';
  throw new TriangleError('no_remote', `A team knows a repository by its remote, and ${checkout} has none. ${next}`);
}

export async function repositoryOf(paths: HomePaths, checkout: string, branch?: string) {
  const { remote, url, name } = await remoteOfCheckout(checkout, branch);
  const repoPath = mirrorOf(paths, name);
  // The member's own way to the remote is the one that works on this machine.
  if (!(await hasMirror(repoPath))) await pointMirror(repoPath, url, checkout);
  const author = await authorIn(checkout);
  return { repoPath, remote: withoutSignIn(url), branch: branch && remote.branch, author };
}

export async function requirePushed(checkout: string, branch: string | undefined, base: string): Promise<void> {
  const { remote } = await remoteOfCheckout(checkout, branch);
  const { signal } = new AbortController();
  if (branch ? await isPushed(checkout, remote, base, signal) : await isOnAnyBranch(checkout, remote.name, base))
    return;
  const where = branch ? `${remote.name}/${remote.branch}` : remote.name;
  const problem = `Runners get the code from the remote, and the commit ${base.slice(0, 12)} is not on ${where}`;
  const pushedTo = await pushRemoteOf(checkout, branch ?? '');
  const fork = pushedTo && pushedTo !== remote.name ? ` They do not see ${pushedTo}, where \`git push\` sends it.` : '';
  throw new TriangleError('push_needed', `${problem}.${fork} Push it to ${remote.name}, and ask again.`);
}

async function isOnAnyBranch(checkout: string, remote: string, commit: string): Promise<boolean> {
  return (
    (await tryGit(checkout, ['for-each-ref', '--count=1', '--contains', commit, `refs/remotes/${remote}`])).stdout !==
    ''
  );
}

/** An ssh URL keeps its user, which is the host's and no secret. */
function withoutSignIn(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/^([\w+]+:\/\/[^/:@]*):[^/]*@/, '$1@');
}
