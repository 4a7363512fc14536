import { join } from 'node:path';
import picomatch from 'picomatch';
import { exists, isInside } from '../base/files.ts';
import { filesOfTree } from '../system/git.ts';
import { filesOfPlan, type Phase, type Plan } from './plan.ts';
import { walkFiles } from './repository/survey.ts';
import type { Pulled } from './upstream.ts';
import { leadsOutside } from './workspace.ts';

/** Matching time grows with the power of their number. */
const MAX_WILDCARDS = 8;

/** The phase's artifacts that are not there. A plan's own files prove nothing, so no pattern matches them. */
export async function missingArtifacts(root: string, plan: Plan, phase: Phase, pulled?: Pulled) {
  const planFiles = new Set(filesOfPlan(plan));
  const trees = pulled && phase.artifacts.length > 0 ? [pulled.snapshot, pulled.tree] : [];
  const [here = [], landed = []] = await Promise.all(trees.map((tree) => filesOfTree(root, tree)));
  const missing: { item: string; reason: string }[] = [];
  for (const item of new Set(phase.artifacts.map(({ pattern }) => pattern))) {
    const matches = artifactMatcher(item);
    const isIn = (files: string[]) => files.some((file) => matches(file) && (file === item || !planFiles.has(file)));
    if (isIn(landed)) continue;
    const reason = isIn(here) ? 'What has landed no longer has it.' : await whyMissing(root, item, planFiles);
    if (reason) missing.push({ item, reason });
  }
  return missing;
}

/** Tells the files that a pattern names, or that lie in a folder which it names. */
export function artifactMatcher(pattern: string): (file: string) => boolean {
  const bare = pattern.replace(/^\.\/|\/$/g, '');
  if (bare === '' || !isUsable(bare)) return () => false;
  const matches = picomatch([bare, `${bare}/**`], { dot: true, nonegate: true, noextglob: true });
  return (file) => file === bare || matches(file);
}

async function whyMissing(root: string, pattern: string, planFiles: Set<string>): Promise<string | undefined> {
  if (!isUsable(pattern)) return 'It is too long or has too many wildcards.';
  const { base, isGlob } = picomatch.scan(pattern);
  if (leadsOutside(pattern) || !(await isInside(root, join(root, base)))) return 'It lies outside the repository.';
  if (await exists(join(root, pattern))) return undefined;
  if (!isGlob) return 'It does not exist.';
  const matches = artifactMatcher(pattern);
  for await (const file of walkFiles(root, base)) if (matches(file) && !planFiles.has(file)) return undefined;
  return 'No file matches it.';
}

function isUsable(pattern: string): boolean {
  return (
    Buffer.byteLength(pattern) <= 255 && !pattern.includes('\0') && pattern.split(/\*+/).length <= MAX_WILDCARDS + 1
  );
}
