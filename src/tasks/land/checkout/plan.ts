import { look, walk } from './disk.ts';
import { type Difference, type Indexed, isSubmodule, parentsOf, side } from './entries.ts';
import type { IndexEdit, Scratch } from './scratch.ts';

/** How to bring a checkout from one side of some differences to the other, around whatever is the user's. */
export interface Plan {
  /** The stamps of the files that git could write again. No other file is ever deleted or replaced. */
  disposable: Set<string>;
  remove: string[];
  write: Difference[];
  index: IndexEdit;
  /** The paths where work of the user's is in the way. */
  blocked: string[];
  /** Files that the user has deleted, and that `write` would bring back. */
  deleted: string[];
}

export async function planUpdate(scratch: Scratch, index: Map<string, Indexed>, all: Difference[]): Promise<Plan> {
  const { checkout } = scratch;
  const staged = stagedInTheWay(index, all);
  const changes = all.filter(({ path }) => !staged.has(path));

  // Stamped before they are read, so that an edit in between cannot pass for what was read.
  const found = new Map(changes.map(({ path }) => [path, look(checkout, path)]));
  const files = changes.filter(({ path }) => found.get(path)?.path === path && !found.get(path)?.isFolder);
  const holding = (which: 'from' | 'to', among: Difference[]) => {
    const withContent = among.filter((change) => !isSubmodule(change[which]));
    return scratch.restorable(side(withContent, which));
  };
  const old = await holding('from', files);
  const notOld = files.filter(({ path }) => !old.has(path));
  const current = await holding('to', notOld);
  const disposable = new Set([...old].flatMap((path) => found.get(path)?.stamp ?? []));

  const isFree = (path: string) => {
    for (const { isFolder, stamp } of walk(checkout, path)) if (!isFolder && !disposable.has(stamp)) return false;
    return true;
  };
  const unindexed = changes.filter(({ path }) => !index.has(path));
  const skipped = new Set([
    ...(await scratch.outsideSparseCheckout(side(unindexed, 'to'))),
    ...changes.map(({ path }) => path).filter((path) => index.get(path)?.skipsWorktree),
  ]);
  const replacedByFolder = new Set(changes.filter(({ to }) => to).flatMap(({ path }) => parentsOf(path)));

  const plan: Omit<Plan, 'index'> = { disposable, remove: [], write: [], blocked: [...staged], deleted: [] };
  for (const change of changes) {
    const { path, from, to } = change;
    const here = found.get(path);
    const isFile = here?.path === path && !here.isFolder;
    if (!to) {
      if (old.has(path)) plan.remove.push(path);
      else if (isFile) plan.blocked.push(path);
      else if (isSubmodule(from) && here?.isFolder) {
        // As with git, the folder of a removed submodule stays unless it is empty.
        if (replacedByFolder.has(path) && !isFree(path)) plan.blocked.push(path);
        else plan.remove.push(path);
      }
    } else if (here?.isFolder && isSubmodule(to)) continue;
    else if (current.has(path) && !disposable.has(here?.stamp ?? '')) continue;
    else if (here && !isFree(here.path)) plan.blocked.push(path);
    else if (isFile || !skipped.has(path)) {
      plan.write.push(change);
      if (from && !isSubmodule(from) && !isFile) plan.deleted.push(path);
    }
  }

  const unstaged = changes.filter(({ path, to }) => index.get(path)?.entry !== to);
  const kept = [...side(unstaged, 'to').keys()];
  const skipWorktree = kept.filter((path) => skipped.has(path));
  const assumeUnchanged = kept.filter((path) => index.get(path)?.isAssumedUnchanged);
  return { ...plan, index: { changes: unstaged, skipWorktree, assumeUnchanged } };
}

/** The changed paths where the index holds something of its own: there, above or below. It may exist nowhere else. */
function stagedInTheWay(index: Map<string, Indexed>, changes: Difference[]): Set<string> {
  const isOwn = ({ path, from, to }: Difference) => ![from, to].includes(index.get(path)?.entry);
  const blocked = new Set(changes.filter(isOwn).map(({ path }) => path));
  const leaving = new Set(changes.filter(({ path, to }) => !to && !blocked.has(path)).map(({ path }) => path));
  const added = new Set([...side(changes, 'to').keys()].filter((path) => !index.has(path)));
  const stays = (path: string) => index.has(path) && !leaving.has(path);
  for (const path of added) if (parentsOf(path).some(stays)) blocked.add(path);
  for (const path of added.size > 0 ? index.keys() : []) {
    for (const parent of parentsOf(path)) if (added.has(parent) && stays(path)) blocked.add(parent);
  }
  return blocked;
}
