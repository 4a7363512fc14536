import { TriangleError } from '../../base/errors.ts';
import { clip, oneLine } from '../../base/text.ts';
import { type RunOptions, type RunResult, run } from '../../system/process.ts';
import { NETWORK_TIMEOUT_MS } from '../remote.ts';

const GH_NEEDS_SIGN_IN = 4;

/** Where the user has forced colour or a terminal on gh, its JSON would not parse. */
const PLAIN = { CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined };

export function gh(
  cwd: string,
  args: string[],
  options: Pick<RunOptions, 'input' | 'signal'> = {},
): Promise<RunResult> {
  return run('gh', args, { cwd, env: { ...process.env, ...PLAIN }, timeoutMs: NETWORK_TIMEOUT_MS, ...options });
}

export function ghFailure(what: string, { exitCode, timedOut, stderr }: RunResult, then = 'land'): TriangleError {
  const cause = timedOut ? 'it timed out' : clip(oneLine(stderr), 400) || 'it gave no reason';
  const isSignedOut = exitCode === GH_NEEDS_SIGN_IN || stderr.includes('HTTP 401');
  const next = isSignedOut ? 'Sign in with `gh auth login`' : 'Put that right';
  return new TriangleError('gh_failed', `${what}: ${cause.replace(/\.$/, '')}. ${next}, then ${then} again.`);
}
