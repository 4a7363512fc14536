import type { Terms } from '../../base/terms.ts';
import type { ActionName } from '../../core/actions.ts';
import { shellWord } from './format.ts';

/** Each action as a command, and what follows the job's id. */
export const COMMANDS: Record<ActionName, [name: string, rest?: string]> = {
  approve: ['reply', '--approve'],
  reply: ['reply', '"…"'],
  retry: ['retry'],
  recheck: ['reply', '--recheck'],
  land: ['land'],
  choose: ['reply', '--attempt'],
  cancel: ['cancel'],
};

const NAMES = new Map(
  Object.entries({
    acceptanceCriteria: '--accept',
    acceptRisks: '--accept-risk',
    asked: '--asked',
    attempt: '--attempt',
    budget: '--budget',
    jobIds: 'ids',
    maxRepairs: '--max-repairs',
    mayChangeTests: '--may-change-tests',
    patchPath: '--patch',
    repoPath: '--repo',
    requestKey: '--request-key',
    session: '--session',
    timeoutSec: '--agent-timeout',
    title: '--title',
    tree: '--tree',
    workers: '--worker',
  }),
);

export function verifyCommand(session: string): string {
  return `dev-triangle verify --session ${shellWord(session)}`;
}

function typed(action: ActionName): string {
  const [name, rest] = COMMANDS[action];
  return `\`dev-triangle ${name} ID${rest ? ` ${rest}` : ''}\``;
}

export const TERMINAL_TERMS: Terms = {
  list: '`dev-triangle jobs`',
  wait: '`dev-triangle wait`',
  approve: typed('approve'),
  reply: typed('reply'),
  retry: typed('retry'),
  recheck: typed('recheck'),
  land: typed('land'),
  choose: '`dev-triangle reply ID --attempt N`',
  cancel: typed('cancel'),
  verifySession: (id) => `\`${verifyCommand(id)}\``,
  nameOf: (name) => NAMES.get(name) ?? name.replace(/^(task|job)_/, ''),
};
