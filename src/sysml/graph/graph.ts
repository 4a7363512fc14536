import type { Element } from '../syntax/model.ts';
import { CONTAINMENTS, type EdgeType, type NodeRow } from './schema.ts';
import { SymbolTable } from './symbols.ts';

/** The columns are those of `nodeSchema`, which says what each holds. */
export class GraphNode implements NodeRow {
  id = '';
  name = '';
  shortName = '';
  label = '';
  metaclass = '';
  path = '';
  line = 0;
  documentation = '';
  aliases = '';
  external = false;
  digest = '';
  readonly outgoing: GraphEdge[] = [];
  readonly incoming: GraphEdge[] = [];
  /** The edges whose feature chain passes it on their way. */
  readonly through: GraphEdge[] = [];

  constructor(readonly key: number) {}

  get owner(): GraphNode | undefined {
    return this.targets('PARENT')[0];
  }

  /** It stands for a reference that leads nowhere. */
  get isUnresolved(): boolean {
    return this.label === 'Unresolved';
  }

  /** Where its edges of these types lead. */
  targets(...types: EdgeType[]): GraphNode[] {
    return this.outgoing.filter(({ type }) => types.includes(type)).map(({ to }) => to);
  }

  /** Where the edges of these types that reach it come from. */
  sources(...types: EdgeType[]): GraphNode[] {
    return this.incoming.filter(({ type }) => types.includes(type)).map(({ from }) => from);
  }
}

export interface GraphEdge {
  type: EdgeType;
  from: GraphNode;
  to: GraphNode;
  via: string;
  line: number;
  chain: GraphNode[];
}

/** A node's key is its index in `nodes`, and an edge's position its index in `edges`. */
export class Graph {
  readonly nodes: GraphNode[] = [];
  readonly edges: GraphEdge[] = [];
  readonly documents: GraphNode[] = [];
  /** The element behind each node that has one. None has in a graph that was read from a database. */
  readonly elements = new Map<GraphNode, Element>();
  private table: SymbolTable | undefined;

  /** Made on first use, so it knows no node that is added later. */
  get symbols(): SymbolTable {
    this.table ??= new SymbolTable(this.nodes);
    return this.table;
  }

  addNode(columns: Partial<NodeRow>, element?: Element): GraphNode {
    const node = Object.assign(new GraphNode(this.nodes.length), columns);
    this.nodes.push(node);
    if (node.label === 'Document') this.documents.push(node);
    if (element) this.elements.set(node, element);
    return node;
  }

  addEdge(edge: GraphEdge): void {
    this.edges.push(edge);
    edge.from.outgoing.push(edge);
    edge.to.incoming.push(edge);
    for (const step of edge.chain) step.through.push(edge);
  }
}

export function isContainment({ type }: GraphEdge): boolean {
  return CONTAINMENTS.includes(type);
}

export function isTrace({ type }: { type?: EdgeType }): boolean {
  return type === 'SATISFY' || type === 'VERIFY';
}

/** A node as answers list it. */
export function summaryOf({ id, name, label, path, line, external }: GraphNode) {
  return { id, name, label, path, line, ...(external && { external }) };
}

/** A node, and all that repeated steps lead to from it, the nearest first. */
export function reach(start: GraphNode, step: (node: GraphNode) => GraphNode[]): GraphNode[] {
  const found = new Set([start]);
  for (const node of found) for (const next of step(node)) found.add(next);
  return [...found];
}
