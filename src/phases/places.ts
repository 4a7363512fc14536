import { posix } from 'node:path';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { currentBranch } from '../system/git.ts';
import type { Draft } from './files/draft.ts';
import type { Workspace } from './workspace.ts';

const GSD = '.planning/ROADMAP.md';
const BY_HAND = ['docs/PHASES.md', 'ROADMAP.md', 'PLAN.md', 'tasks.md', 'docs/ROADMAP.md', 'docs/PLAN.md'];

/** The plan in the place where we would write one. */
export async function findOwnIndex({ indexFile }: Workspace, draft: Draft): Promise<string | undefined> {
  return (await draft.find(indexFile)) ?? draft.find(indexFile.replace(/\.md$/i, '.json'));
}

/** The plan that the caller named, or ours, or else the only one in the places where other tools and people keep them. */
export async function findIndex(workspace: Workspace, draft: Draft): Promise<string | undefined> {
  const { root, namedPlan, sentinel } = workspace;
  const own = namedPlan ?? (await findOwnIndex(workspace, draft));
  if (own || sentinel.conventions?.phases_index) return own;
  const existing = async (files: string[]) => {
    const found = [];
    for (const file of files) found.push(await draft.find(file));
    return found.filter((file) => file !== undefined);
  };
  // spec-kit has a folder for each feature, named like the feature's branch.
  const features = await existing((await draft.folders('specs')).map((name) => `specs/${name}/tasks.md`));
  const branch = features.length > 0 ? await currentBranch(root).catch(() => undefined) : undefined;
  const ofBranch = features.find((file) => posix.basename(posix.dirname(file)) === posix.basename(branch ?? ''));
  const ofTools = [...(await existing([GSD])), ...features];
  const found = ofBranch ? [ofBranch] : ofTools.length > 0 ? ofTools : await existing(BY_HAND);
  if (found.length <= 1) return found[0];
  const problem = `${root} has several plans: ${clip(found.join(', '), 600)}`;
  throw new TriangleError('ambiguous_plan', `${problem}. Give the path of one in place of the repository's.`);
}

/** Whether `file` is some other plan than the repository's PHASES.md, or what sentinel.yml has in its place. */
export function isForeign({ indexFile }: Workspace, file: string): boolean {
  const stem = (path: string) => path.replace(/\.\w+$/, '').toLowerCase();
  return stem(file) !== stem(indexFile);
}
