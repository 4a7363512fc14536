import { type BuiltGraph, buildGraph } from '../graph/build.ts';
import { GraphView } from '../graph/view.ts';
import type { Library } from '../resolve/library.ts';
import { link, type Model } from '../resolve/link.ts';
import type { SourceFile } from '../syntax/model.ts';

/** One side of a comparison. */
export interface Version {
  model: Model;
  graph: BuiltGraph;
  view: GraphView;
}

export function versionOf(files: SourceFile[], library: Library | undefined): Version {
  const model = link(files, library);
  const graph = buildGraph(model);
  return { model, graph, view: new GraphView(graph) };
}
