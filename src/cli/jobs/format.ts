import { homedir } from 'node:os';
import { sep } from 'node:path';
import type { Kind } from '../../../ledger/store.ts';
import { singleQuoted } from '../../base/shell.ts';
import { oneLine } from '../../base/text.ts';
import { groupOf } from '../../jobs/groups.ts';
import type { Paint, Screen } from '../screen.ts';

const GOOD = ['VERIFIED', 'LANDED', 'PR_OPENED'];

/** The tick is for what a machine has checked. A handoff's status is its agent's own word, and never earns one. */
export function statusLook({ colors }: Screen, kind: Kind, status: string): { mark: string; paint: Paint } {
  if (kind === 'task' && GOOD.includes(status)) return { mark: '✓', paint: colors.green };
  if (/^(FAILED|TIMED_OUT|DEGRADED)/.test(status)) return { mark: '✗', paint: colors.red };
  const group = groupOf({ kind, status });
  if (group === 'running') return { mark: '●', paint: colors.cyan };
  if (group === 'needs_you') return { mark: '!', paint: colors.yellow };
  return { mark: '-', paint: String };
}

export function statusText({ status, reason }: { status: string; reason?: string | null }): string {
  return oneLine(reason ? `${status} (${reason})` : status);
}

export function shortPath(path: string): string {
  return oneLine(path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path);
}

/** The parts that are there, on one line. */
export function facts(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** A word that a shell takes as it is. Ids from an imported ledger, and paths, may hold anything. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return process.platform === 'win32' ? `"${oneLine(word)}"` : singleQuoted(oneLine(word));
}
