import { unique } from '../../base/collections.ts';
import { decodeText, encodeLike } from '../../base/encoding.ts';
import { TriangleError } from '../../base/errors.ts';
import { readBytes } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import { applySplices } from '../../base/splice.ts';
import { sum } from '../../base/sum.ts';
import { buildGraph } from '../graph/build.ts';
import { LIMITS } from '../limits.ts';
import { type StaleFile, staleFiles } from '../queries/staleness.ts';
import { link, type Model } from '../resolve/link.ts';
import { loadLibrary } from '../sources/libraries.ts';
import { readSources } from '../sources/load.ts';
import { withStaging } from '../store/database.ts';
import { openGraph } from '../store/open.ts';
import { chooseRoot, publish } from '../store/registry.ts';
import type { SourceFile } from '../syntax/model.ts';
import { spell } from '../syntax/names.ts';
import { positionOf } from '../syntax/positions.ts';
import { checkMeaningIsKept, checkNameIsFree, checkNothingIsMissed } from './check.ts';
import { planRename, type RenamePlan, type RenameRequest } from './plan.ts';
import { editFiles, type FileChange, withEditLock } from './transaction.ts';

const MAX_LINES_LISTED = 10;

type Request = RenameRequest & { path?: string; dryRun: boolean };

/**
 * Previews a rename or carries it out. A preview makes every check, so it fails where the rename would. Renames of
 * one root take turns, so that each is checked against the result of the one before.
 */
export async function renameSymbol(env: Env, request: Request) {
  const { root } = await chooseRoot(env, request.path);
  return withEditLock(env, root, (recovered) => renameIn(env, root, request, recovered));
}

async function renameIn(env: Env, root: string, request: Request, recovered: string[]) {
  const { graph } = await openGraph(env, root);
  const { files, libraries } = await readSources(root, env);
  const [stale] = staleFiles(graph, files);
  if (stale) throw staleIndex(stale);

  const { plan, after, warnings } = rehearseRename(link(files, await loadLibrary(libraries)), request);
  const changes = () => Promise.all([...plan.edits.keys()].map((file) => changeOf(file, plan)));
  if (request.dryRun) await changes();
  else {
    await withStaging(env, async (stage) => {
      const staged = await stage(buildGraph(after));
      await editFiles(env, root, await changes(), () => publish(env, [{ root, staged }]));
    });
  }

  const preview = [...plan.edits].map(([file, edits]) => ({
    path: file.path,
    count: edits.length,
    lines: unique(edits.map(({ start }) => positionOf(file, start).line)).slice(0, MAX_LINES_LISTED),
  }));
  const edits = sum(preview.map(({ count }) => count));
  const what = `${plan.id} to ${spell(plan.newName)} (edits: ${edits}, files: ${preview.length})`;
  const message = request.dryRun
    ? `Would rename ${what}. Set dry_run to false to do it.`
    : `Renamed ${what}. The graph is up to date.`;
  return { message, applied: !request.dryRun, warnings: [...recovered, ...warnings], preview };
}

/** Makes the rename in memory and resolves the result, which proves that nothing but the name changes. */
export function rehearseRename(before: Model, request: RenameRequest) {
  const plan = planRename(before, request);
  const warnings = checkNothingIsMissed(before, plan);
  checkNameIsFree(before, plan);
  const edited = before.files.map(({ file }) => ({ ...file, text: editedText(file, plan) }));
  const after = link(edited, before.resolver.roots.library);
  checkMeaningIsKept(before, after, plan);
  return { plan, after, warnings };
}

async function changeOf(file: SourceFile, plan: RenamePlan): Promise<FileChange> {
  const { path, text } = file;
  const before = await readBytes(path, LIMITS.fileBytes);
  if (!before || decodeText(before) !== text) throw staleIndex({ path, change: before ? 'modified' : 'removed' });
  const after = encodeLike(before, editedText(file, plan));
  if (after) return { path, before, after };
  throw new TriangleError('cannot_rename', `The encoding of ${path} cannot keep this edit. Save the file as UTF-8.`);
}

function editedText(file: SourceFile, { edits }: RenamePlan): string {
  return applySplices(file.text, edits.get(file) ?? []);
}

function staleIndex({ path, change }: StaleFile): TriangleError {
  return new TriangleError('stale_index', `The index is stale: ${path} was ${change} since. Index again, then rename.`);
}
