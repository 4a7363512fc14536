import type { EdgeType, Graph, GraphEdge, GraphNode } from './schema.ts';
import { SymbolTable } from './symbols.ts';

export function isContainment({ type }: GraphEdge): boolean {
  return type === 'IN_DOCUMENT' || type === 'IN_PACKAGE' || type === 'PARENT';
}

export function isTrace({ type }: GraphEdge): boolean {
  return type === 'SATISFY' || type === 'VERIFY';
}

/** It stands for a reference that leads nowhere. */
export function isUnresolved({ label }: GraphNode): boolean {
  return label === 'Unresolved';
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
  /** By key. */
  private readonly leaving: GraphEdge[][];
  private readonly arriving: GraphEdge[][];
  private readonly passing: GraphEdge[][];

  constructor({ nodes, edges }: Graph) {
    this.nodes = nodes;
    this.edges = edges;
    this.documents = nodes.filter(({ label }) => label === 'Document');
    this.symbols = new SymbolTable(nodes);
    this.leaving = nodes.map(() => []);
    this.arriving = nodes.map(() => []);
    this.passing = nodes.map(() => []);
    for (const edge of edges) {
      this.leaving[edge.from]?.push(edge);
      this.arriving[edge.to]?.push(edge);
      for (const key of edge.chain) this.passing[key]?.push(edge);
    }
  }

  node(key: number): GraphNode {
    const node = this.nodes[key];
    if (!node) throw new RangeError(`the graph has no node ${key}`);
    return node;
  }

  outgoing({ key }: GraphNode): readonly GraphEdge[] {
    return this.leaving[key] ?? [];
  }

  incoming({ key }: GraphNode): readonly GraphEdge[] {
    return this.arriving[key] ?? [];
  }

  /** The edges whose feature chain passes a node on its way. */
  through({ key }: GraphNode): readonly GraphEdge[] {
    return this.passing[key] ?? [];
  }

  /** Where its edges of these types lead. */
  targets(node: GraphNode, ...types: EdgeType[]): GraphNode[] {
    return this.outgoing(node)
      .filter(({ type }) => types.includes(type))
      .map(({ to }) => this.node(to));
  }

  /** Where the edges of these types that reach it come from. */
  sources(node: GraphNode, ...types: EdgeType[]): GraphNode[] {
    return this.incoming(node)
      .filter(({ type }) => types.includes(type))
      .map(({ from }) => this.node(from));
  }

  ownerOf(node: GraphNode): GraphNode | undefined {
    return this.targets(node, 'PARENT')[0];
  }
}
