import { groupBy } from '../collections.ts';
import type { EdgeType, Graph, GraphEdge, GraphNode } from './schema.ts';
import { SymbolTable } from './symbols.ts';

const CONTAINMENT = new Set<EdgeType>(['IN_DOCUMENT', 'IN_PACKAGE', 'PARENT']);

export function isContainment({ type }: GraphEdge): boolean {
  return CONTAINMENT.has(type);
}

/** A node as answers list it. */
export function summaryOf({ id, name, label, path, line, external }: GraphNode) {
  return { id, name, label, path, line, ...(external && { external }) };
}

/** A graph with the indexes that queries need. */
export class GraphView {
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
  readonly documents: readonly GraphNode[];
  readonly symbols: SymbolTable<GraphNode>;
  private readonly leaving: Map<number, GraphEdge[]>;
  private readonly arriving: Map<number, GraphEdge[]>;
  private readonly passing: Map<number, { edge: GraphEdge }[]>;

  constructor({ nodes, edges }: Graph) {
    this.nodes = nodes;
    this.edges = edges;
    this.documents = nodes.filter(({ label }) => label === 'Document');
    this.symbols = new SymbolTable(nodes);
    this.leaving = groupBy(edges, ({ from }) => from);
    this.arriving = groupBy(edges, ({ to }) => to);
    const steps = edges.flatMap((edge) => edge.chain.map((key) => ({ key, edge })));
    this.passing = groupBy(steps, ({ key }) => key);
  }

  node(key: number): GraphNode {
    const node = this.nodes[key];
    if (!node) throw new RangeError(`the graph has no node ${key}`);
    return node;
  }

  outgoing({ key }: GraphNode): readonly GraphEdge[] {
    return this.leaving.get(key) ?? [];
  }

  incoming({ key }: GraphNode): readonly GraphEdge[] {
    return this.arriving.get(key) ?? [];
  }

  /** The edges whose feature chain passes a node on its way. */
  through({ key }: GraphNode): GraphEdge[] {
    return this.passing.get(key)?.map(({ edge }) => edge) ?? [];
  }

  ownerOf(node: GraphNode): GraphNode | undefined {
    const edge = this.outgoing(node).find(({ type }) => type === 'PARENT');
    return edge && this.node(edge.to);
  }
}
