import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import { type RunOptions, type RunResult, run } from '../system/process.ts';
import { NETWORK_TIMEOUT_MS } from './remote.ts';

const GH_NEEDS_SIGN_IN = 4;

/** Nobody is there to answer a prompt. Where the user has forced colour or a terminal on gh, its JSON would not parse. */
const UNATTENDED = { GH_PROMPT_DISABLED: '1', NO_COLOR: '1', CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined };

/** Runs the GitHub CLI. A failing exit is a result. */
export function gh(args: string[], { env = process.env, ...options }: RunOptions): Promise<RunResult> {
  return run('gh', args, { timeoutMs: NETWORK_TIMEOUT_MS, ...options, env: { ...env, ...UNATTENDED } });
}

/** gh has an exit code for having no token. One that has expired shows only in GitHub's answer. */
export function isSignedOut({ exitCode, stderr }: RunResult): boolean {
  return exitCode === GH_NEEDS_SIGN_IN || stderr.includes('HTTP 401');
}

export function ghFailure(what: string, result: RunResult, then = 'land'): TriangleError {
  const cause = result.timedOut ? 'it timed out' : clip(oneLine(result.stderr), 400) || 'it gave no reason';
  const next = isSignedOut(result) ? 'Sign in with `gh auth login`' : 'Put that right';
  return new TriangleError('gh_failed', `${what}: ${cause.replace(/\.$/, '')}. ${next}, then ${then} again.`);
}
