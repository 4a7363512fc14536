import { setImmediate as breathe } from 'node:timers/promises';
import { unique } from '../base/collections.ts';
import { realPath } from '../base/files.ts';
import { type Env, userPath } from '../base/home.ts';
import { sum } from '../base/sum.ts';
import { plural } from '../base/text.ts';
import type { Caller } from '../base/tool.ts';
import { diagnosticsOf } from './diagnostics.ts';
import { buildGraph } from './graph/build.ts';
import { undoInterruptedEdit } from './rename/transaction.ts';
import { link } from './resolve/link.ts';
import { loadLibrary } from './sources/libraries.ts';
import { readSources, type Sources } from './sources/load.ts';
import { noModelFiles } from './sources/tree.ts';
import { withStaging } from './store/database.ts';
import { loadEngine } from './store/engine.ts';
import { publish } from './store/registry.ts';

export type IndexReport = Awaited<ReturnType<typeof indexPaths>>;

const NO_LIBRARY =
  'The standard library was not found, so references into it are kept as external names. To resolve them, add ' +
  'the sysml.library folder of the SysML v2 release to SYSML_LIBRARY_PATH, or to library in config.yaml.';

/** Replaces the graph of each path. None is replaced until all are built, so a failure leaves all as they were. */
export async function indexPaths(env: Env, paths: readonly string[], caller: Caller) {
  const step = async (message: string) => {
    caller.progress(message);
    await breathe();
    caller.signal.throwIfAborted();
  };
  const found: (Sources & { root: string })[] = [];
  for (const root of unique(await Promise.all(paths.map((path) => realPath(userPath(path)))))) {
    await step(`Reading ${root}`);
    const recovered = await undoInterruptedEdit(env, root);
    const sources = await readSources(root, env);
    if (sources.files.length === 0) throw noModelFiles(root);
    found.push({ root, ...sources, warnings: [...recovered, ...sources.warnings] });
  }
  await loadEngine();

  return withStaging(env, async (stage) => {
    const built = [];
    for (const { root, files, libraries, warnings } of found) {
      await step(`Parsing and resolving ${plural(files.length, 'file')}`);
      const model = link(files, await loadLibrary(libraries));
      if (model.external.size > 0) warnings.unshift(NO_LIBRARY);
      const graph = buildGraph(model);
      const size = { path: root, files: files.length, nodes: graph.nodes.length, edges: graph.edges.length };
      await step(`Writing ${size.nodes} nodes and ${size.edges} edges`);
      built.push({ root, staged: await stage(graph), size, diagnostics: diagnosticsOf(model) });
    }
    caller.signal.throwIfAborted();
    await publish(env, built);

    const diagnostics = built.flatMap((each) => each.diagnostics);
    return {
      filesProcessed: sum(found.map(({ files }) => files.length)),
      roots: built.map(({ size }) => size),
      syntaxErrors: diagnostics.filter(({ severity }) => severity === 'error').length,
      unresolved: diagnostics.filter(({ code }) => code === 'unresolved').length,
      warnings: unique(found.flatMap(({ warnings }) => warnings)),
      diagnostics,
    };
  });
}
