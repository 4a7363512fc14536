import type { Graph } from '../graph/graph.ts';
import { describeEdge } from './context.ts';

/** The whole graph. Ids can repeat across files, so each edge names the files of its ends too. */
export function exportGraph({ nodes, edges }: Graph) {
  return {
    nodes: nodes.map(({ id, name, shortName, label, metaclass, path, line, documentation, external }) => ({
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
    edges: edges.map((edge) => ({
      ...describeEdge(edge),
      fromPath: edge.from.path,
      toPath: edge.to.path,
      ...(edge.via && { via: edge.via }),
    })),
  };
}
