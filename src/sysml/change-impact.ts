import { relative } from 'node:path';
import type { ModelImpact } from '../../ledger/attempt.ts';
import { unique } from '../base/collections.ts';
import { decodeText } from '../base/encoding.ts';
import { explain, hasCode, INTERNAL_ERROR } from '../base/errors.ts';
import { redact } from '../base/redact.ts';
import { clip, oneLine } from '../base/text.ts';
import { filesOfTree, readBlob } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import { type Comparison, compareModels, describeLoss } from './changes/compare.ts';
import type { Diagnostic } from './diagnostics.ts';
import { isModelConfig } from './sources/config.ts';
import { readGitTree } from './sources/git-tree.ts';
import { loadLibrary } from './sources/libraries.ts';
import { sourcesOf } from './sources/load.ts';
import { CONFIG_FILE, portable } from './sources/tree.ts';
import { languageOf } from './syntax/parse.ts';

const MAX_ENTRIES = 15;
const MAX_ENTRY_CHARS = 160;

interface Patch {
  repoPath: string;
  base: string;
  commit: string;
  /** Every changed path, from the top of the repository. */
  paths: readonly string[];
}

/**
 * What a patch means for the repository's model, or undefined when it touches none. Both versions are read from git,
 * so no index is needed. Trouble goes into `note`: a task must not fail because its model cannot be read.
 */
export async function modelImpactOf(runtime: Runtime, patch: Patch): Promise<ModelImpact | undefined> {
  const touched = patch.paths.filter(languageOf);
  if (touched.length === 0) return undefined;
  const comparisons: Comparison[] = [];
  const notes: string[] = [];
  try {
    for (const prefix of await rootsOf(patch, touched))
      comparisons.push(await compareAt(runtime, patch, prefix, notes));
  } catch (thrown) {
    const error = explain(thrown);
    if (error.code === INTERNAL_ERROR) runtime.logDefect(thrown);
    notes.push(`The model could not be read: ${error.message}`);
  }

  const capped = (title: string, entriesOf: (comparison: Comparison) => string[], chars = MAX_ENTRY_CHARS) => {
    const entries = unique(comparisons.flatMap(entriesOf));
    if (entries.length > MAX_ENTRIES) notes.push(`Showing ${MAX_ENTRIES} of ${entries.length} ${title}.`);
    return entries.slice(0, MAX_ENTRIES).map((entry) => clip(oneLine(redact(entry)), chars));
  };
  const fileOf = (path: string) => portable(relative(patch.repoPath, path));
  const idOf = ({ id, label }: { id: string; label: string }) => (label === 'Document' ? fileOf(id) : id);
  const placed = ({ path, line, message }: Diagnostic) => `${fileOf(path)}:${line}: ${message}`;
  const lostTraces = capped('lost traces', ({ lost }) => lost.map(describeLoss));
  const warnings = capped('warnings', ({ slips }) => slips.map(placed), 2 * MAX_ENTRY_CHARS);
  return {
    ...(lostTraces.length > 0 && { lostTraces }),
    ...(warnings.length > 0 && { warnings }),
    changed: capped('changed elements', ({ changed }) =>
      changed.map(({ node, change }) => `${idOf(node)} (${change})`),
    ),
    affected: capped('affected elements', ({ affected }) => affected.map(({ node }) => idOf(node))),
    requirements: capped('requirements', ({ requirements }) => requirements.map(idOf)),
    brokenReferences: capped('broken references', ({ broken }) => broken.map(placed)),
    ...(notes.length > 0 && { note: clip(oneLine(redact(unique(notes).join(' '))), 600) }),
  };
}

/** A file belongs to the model of the nearest config.yaml above it, and with none, to that of the whole repository. */
async function rootsOf({ repoPath, base }: Patch, touched: readonly string[]): Promise<string[]> {
  const configured: string[] = [];
  for (const path of await filesOfTree(repoPath, base)) {
    const prefix = path.slice(0, -CONFIG_FILE.length);
    const isAbove = `/${path}`.endsWith(`/${CONFIG_FILE}`) && touched.some((each) => each.startsWith(prefix));
    const config = isAbove ? await readBlob(repoPath, base, path) : undefined;
    if (config && isModelConfig(decodeText(config))) configured.push(prefix);
  }
  configured.sort((a, b) => b.length - a.length);
  return unique(touched.map((path) => configured.find((prefix) => path.startsWith(prefix)) ?? ''));
}

/** The configuration is the base's, so that a patch cannot choose how it is judged. */
async function compareAt({ env }: Runtime, { repoPath, base, commit }: Patch, prefix: string, notes: string[]) {
  const [oldTree, newTree] = await Promise.all([
    readGitTree(repoPath, base, prefix),
    readGitTree(repoPath, commit, prefix),
  ]);
  newTree.files.set(CONFIG_FILE, oldTree.files.get(CONFIG_FILE) ?? '');
  const [before, after] = [await sourcesOf(oldTree, env), await sourcesOf(newTree, env)];
  const library = await loadLibrary(before.libraries).catch((error) => {
    if (!hasCode(error, 'library_not_found')) throw error;
    notes.push('A library was not found, so references into libraries were not checked.');
    return undefined;
  });
  return compareModels(before.files, after.files, library);
}
