import { basename } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { clip, oneLine } from '../../base/text.ts';
import { git, tryGit } from '../../system/git.ts';
import type { RunOptions, RunResult } from '../../system/process.ts';
import { gh, isSignedOut } from '../../tasks/gh.ts';
import type { PublishRequest, Visibility } from './request.ts';

const LOOKUP_TIMEOUT_MS = 60_000;
const PUSH_TIMEOUT_MS = 30 * 60_000;
/** The remote's branch tips go on a command line. Leaving some out only makes the secret scan wider. */
const MAX_TIPS = 500;

/** The GitHub repository for a project that has no remote. `visibility` is set when it exists already. */
export interface Destination {
  fullName: string;
  url: string;
  visibility?: string;
}

/** The name as GitHub would spell it. */
export function repositoryName(folder: string, { repoName }: PublishRequest): string {
  const given = (repoName ?? basename(folder)).normalize('NFKD').replace(/\p{M}/gu, '');
  const name = given.replace(/[^\w.-]+/g, '-').replace(/^[-.]+|(\.git|[-.])+$/g, '');
  return name.slice(0, 100);
}

export async function findDestination(name: string, owner: string | undefined, env: Env, signal: AbortSignal) {
  const options = onGitHub(env, signal);
  const fullName = `${owner ?? outputOf(await gh(['api', 'user', '--jq', '.login'], options))}/${name}`;
  const destination: Destination = { fullName, url: `https://github.com/${fullName}.git` };
  const view = await gh(['repo', 'view', fullName, '--json', 'visibility', '--jq', '.visibility'], options);
  if (view.exitCode !== 0 && /Could not resolve to a Repository/.test(view.stderr)) return destination;
  return { ...destination, visibility: outputOf(view).toLowerCase() };
}

export async function createRepository(fullName: string, visibility: Visibility, env: Env, signal: AbortSignal) {
  outputOf(await gh(['repo', 'create', fullName, `--${visibility}`], onGitHub(env, signal)));
}

/** The commits that a push to `remote` need not send. The remote itself is asked, as tracking refs can be stale. */
export async function commitsAtRemote(folder: string, remote: string, signal: AbortSignal): Promise<string[]> {
  const [url, ...others] = (await git(folder, ['remote', 'get-url', '--push', '--all', remote])).split('\n');
  if (!url || others.length > 0) return [];
  return (await listHeads(folder, url, signal)).known.slice(0, MAX_TIPS);
}

/** Whether the repository at `url` has branches, and none of them at a commit that the project has. */
export async function holdsOtherWork(folder: string, url: string, signal: AbortSignal): Promise<boolean> {
  const { count, known } = await listHeads(folder, url, signal);
  return count > 0 && known.length === 0;
}

/** Sends the commit that was scanned and nothing else: no later commit, no tag and no submodule. */
export async function pushCommit(folder: string, remote: string, branch: string, commit: string, signal: AbortSignal) {
  const args = [
    'push',
    '--quiet',
    '--no-follow-tags',
    '--recurse-submodules=no',
    remote,
    `${commit}:refs/heads/${branch}`,
  ];
  await reachRemote(folder, args, PUSH_TIMEOUT_MS, signal);
  if ((await tryGit(folder, ['config', '--get', `branch.${branch}.remote`])).exitCode === 0) return;
  await git(folder, ['config', `branch.${branch}.merge`, `refs/heads/${branch}`]);
  await git(folder, ['config', `branch.${branch}.remote`, remote]);
}

async function listHeads(folder: string, url: string, signal: AbortSignal) {
  const listed = await reachRemote(folder, ['ls-remote', '--heads', '--', url], LOOKUP_TIMEOUT_MS, signal);
  const ids = listed.match(/^[0-9a-f]+/gm) ?? [];
  const types = await tryGit(folder, ['cat-file', '--batch-check'], { input: ids.join('\n'), signal });
  return { count: ids.length, known: types.stdout.match(/^[0-9a-f]+(?= commit )/gm) ?? [] };
}

async function reachRemote(folder: string, args: string[], timeoutMs: number, signal: AbortSignal): Promise<string> {
  const { exitCode, stdout, stderr, timedOut } = await tryGit(folder, args, { timeoutMs, signal });
  if (exitCode === 0) return stdout;
  const said = oneLine(stderr.replace(/^hint:.*/gm, '').replace(/(https?:\/\/)[^/\s]*@/g, '$1'));
  const advice = /fetch first|non-fast-forward/.test(stderr)
    ? 'The remote has commits that you lack: pull, then try again.'
    : 'Put that right and try again. If git cannot sign in to GitHub, run `gh auth setup-git`.';
  throw new TriangleError(
    'git_failed',
    `git ${args[0]} failed (${timedOut ? 'timed out' : clip(said, 600)}). ${advice}`,
  );
}

/** Jules reaches no other host, whichever one the user's gh is set to. */
function onGitHub(env: Env, signal: AbortSignal): RunOptions {
  return { env: { ...env, GH_HOST: 'github.com' }, timeoutMs: LOOKUP_TIMEOUT_MS, signal };
}

function outputOf(result: RunResult): string {
  if (result.exitCode === 0) return result.stdout.trim();
  if (isSignedOut(result)) throw new TriangleError('auth', 'gh is not signed in. Run `gh auth login`, then try again.');
  const cause = result.timedOut ? 'timed out' : clip(oneLine(result.stderr), 600);
  throw new TriangleError('gh_failed', `gh failed (${cause}). Try again.`);
}
