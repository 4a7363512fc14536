import type { GraphView } from '../graph/view.ts';
import { describeEdge } from './context.ts';

/** The whole graph. Ids can repeat across files, so each edge names the files of its ends too. */
export function exportGraph(view: GraphView) {
  return {
    nodes: view.nodes.map(({ id, name, shortName, label, metaclass, path, line, documentation, external }) => ({
      id,
      name,
      label,
      metaclass,
      path,
      line,
      ...(shortName && { shortName }),
      ...(documentation && { documentation }),
      ...(external && { external }),
    })),
    edges: view.edges.map((edge) => ({
      ...describeEdge(view, edge),
      fromPath: view.node(edge.from).path,
      toPath: view.node(edge.to).path,
      ...(edge.via && { via: edge.via }),
    })),
  };
}
