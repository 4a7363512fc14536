import type { Risk } from '../../../ledger/evidence.ts';
import { scanDiff } from '../../system/secret-scan.ts';
import { firstFew } from '../first-few.ts';
import { findCopies } from '../running/copy-files.ts';
import type { Suite } from '../suites/suite.ts';

interface Change {
  repoPath: string;
  base: string;
  commit: string;
  signal?: AbortSignal;
}

/** `secret_in_patch`, or nothing. The suite says which of the user's untracked files the worker could read. */
export async function secretRisks({ repoPath, base, commit, signal }: Change, suite?: Suite): Promise<Risk[]> {
  await findCopies(repoPath, suite?.copy ?? []);
  const { findings, incomplete } = await scanDiff(repoPath, base, commit, signal);
  const places = findings.map(({ path, line, type }) => `${path}:${line} (${type})`);
  const detail =
    places.length > 0
      ? `The change adds a likely secret: ${firstFew(places)}. Take it out, and revoke it if it is real.`
      : incomplete && `The change could not be scanned for secrets to its end: ${incomplete}. Read it yourself.`;
  return detail ? [{ kind: 'secret_in_patch', detail }] : [];
}
