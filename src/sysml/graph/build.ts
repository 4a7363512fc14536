import { basename } from 'node:path';
import { sha256 } from '../../base/text.ts';
import type { Identities } from '../resolve/identities.ts';
import type { Model } from '../resolve/link.ts';
import { type Element, type Reference, referenceOf, type SourceFile } from '../syntax/model.ts';
import { spell, written } from '../syntax/names.ts';
import { positionOf } from '../syntax/positions.ts';
import { type Link, linksOf } from './links.ts';
import { type EdgeType, type Graph, type GraphNode, labelOf } from './schema.ts';
import { isUnresolved } from './view.ts';

export interface BuiltGraph extends Graph {
  /** The element behind each node that has one. */
  elements: Map<GraphNode, Element>;
  identities: Identities;
}

export function buildGraph(model: Model): BuiltGraph {
  const builder = new Builder(model);
  for (const { elements } of model.files) for (const element of elements) builder.declare(element);
  for (const { elements } of model.files) for (const element of elements) builder.relate(element);
  return builder.graph;
}

class Builder {
  readonly graph: BuiltGraph;
  private readonly nodes = new Map<Element, GraphNode>();
  private readonly documents = new Map<SourceFile, GraphNode>();
  private readonly externals = new Map<string, GraphNode>();
  private readonly missing = new Map<Reference, GraphNode>();
  private readonly written = new Set<string>();

  constructor(private readonly model: Model) {
    this.graph = { nodes: [], edges: [], elements: new Map(), identities: model.identities };
  }

  declare(element: Element): void {
    const { file, parent } = element;
    if (!parent) {
      const { path } = file;
      const fields = { id: path, name: basename(path), label: 'Document', path, line: 1, digest: sha256(file.text) };
      this.documents.set(file, this.add({ ...fields, metaclass: 'Namespace' }, element));
      return;
    }
    const node = this.graph.identities.of(element) && this.nodeOf(element);
    if (!node) return;
    let around: Element | undefined = parent;
    while (around?.parent && around.category !== 'package') around = around.parent;
    this.contain('IN_DOCUMENT', node, this.documents.get(file));
    if (around?.parent) this.contain('IN_PACKAGE', node, this.nodeOf(around));
    if (parent.parent) this.contain('PARENT', node, this.nodeOf(parent));
  }

  relate(element: Element): void {
    for (const link of linksOf(this.model, element, this.isNode(element))) this.connect(link, element);
    const reference = element.category === 'alias' ? referenceOf(element, 'alias') : undefined;
    const aliased = reference && this.endOf(reference);
    if (!aliased) return;
    const owner = element.parent && this.graph.identities.of(element.parent);
    for (const name of [element.name, element.shortName]) {
      if (name) aliased.aliases += `${aliased.aliases ? '\n' : ''}${owner ? `${owner.id}::` : ''}${spell(name.text)}`;
    }
  }

  private connect({ type, via, from, to }: Link, element: Element): void {
    const [source, target] = [this.endOf(from), this.endOf(to)];
    if (!source || !target) return;
    // What is said by or of an element that is no node falls to its owner, of which it is true only loosely.
    const isLoose = !this.isNode(from) || !this.isNode(to);
    const isExact = type === 'TYPES' || type === 'SPECIALIZES' || type === 'SUBSETS' || type === 'REDEFINES';
    const demoted = isLoose && (isExact || via === 'reference');
    if (source === target && (isLoose || via === 'expression')) return;
    const chain = [...this.stepsOf(from), ...this.stepsOf(to)].map((step) => this.nodeOf(step).key);
    // What is unresolved satisfies and types nothing. It stays an end, since a connector's ends count by their places.
    const isVoid = type !== 'CONNECTION_END' && (isUnresolved(source) || isUnresolved(target));
    const edge = { type: demoted || isVoid ? 'USES' : type, via: demoted ? 'unnamed' : via } as const;
    const identity = `${edge.type} ${edge.via} ${source.key} ${target.key} ${chain}`;
    if (type !== 'CONNECTION_END' && this.written.has(identity)) return;
    this.written.add(identity);
    const offset = ('segments' in to ? to.segments[0]?.start : undefined) ?? element.start;
    const { line } = positionOf(element.file, offset);
    this.addEdge(edge.type, source, target, edge.via, line, chain);
  }

  private contain(type: EdgeType, node: GraphNode, container: GraphNode | undefined): void {
    if (container) this.addEdge(type, node, container, '', node.line, []);
  }

  private addEdge(type: EdgeType, from: GraphNode, to: GraphNode, via: string, line: number, chain: number[]): void {
    const { edges } = this.graph;
    edges.push({ type, from: from.key, to: to.key, position: edges.length, via, line, chain });
  }

  /** The features that a chain passes on the way to its target. */
  private stepsOf(end: Element | Reference): Element[] {
    if (!('segments' in end)) return [];
    const { segments, base, owner } = end;
    const steps = segments.flatMap(({ target }, index) =>
      target && segments[index + 1]?.followsDot ? (this.model.resolver.followAlias(target) ?? []) : [],
    );
    const prefix = owner.role === 'flowFeature' && base && 'reference' in base ? base.reference : undefined;
    return prefix?.target ? [...this.stepsOf(prefix), prefix.target, ...steps] : steps;
  }

  private isNode(end: Element | Reference): boolean {
    const element = 'segments' in end ? end.target : end;
    return !element || this.graph.identities.of(element) !== undefined;
  }

  private endOf(end: Element | Reference): GraphNode | undefined {
    if (!('segments' in end)) return this.nodeOf(end);
    if (end.target) return this.nodeOf(end.target);
    const id = this.model.external.get(end);
    if (id === undefined)
      return end.segments.length > 0 && end.kind !== 'expression' ? this.unresolved(end) : undefined;
    const name = id.split(/::|\./).at(-1)?.replace(/^'|'$/g, '') ?? id;
    const node = this.externals.get(id) ?? this.add({ id, name, label: 'External', external: true });
    this.externals.set(id, node);
    return node;
  }

  /** It has no name, so that nothing finds it in the place of an element. */
  private unresolved(reference: Reference): GraphNode {
    const { base, owner, segments } = reference;
    const id = `?${base?.reference ? `${written(base.reference)}.` : ''}${written(reference)}`;
    const { line } = positionOf(owner.file, segments[0]?.start ?? owner.start);
    const node =
      this.missing.get(reference) ?? this.add({ id, name: '', label: 'Unresolved', path: owner.file.path, line });
    this.missing.set(reference, node);
    return node;
  }

  private nodeOf(wanted: Element): GraphNode {
    const nearest = this.graph.identities.nearest(wanted);
    const known = nearest ? this.nodes.get(nearest) : this.documents.get(wanted.file);
    if (known) return known;
    const element = nearest ?? wanted;
    const { file, metaclass, start, shortName, documentation } = element;
    const { id = file.path, name = '' } = this.graph.identities.of(element) ?? {};
    const { line } = positionOf(file, start);
    const external = file.origin === 'library';
    const label = labelOf(metaclass);
    const fields = {
      id,
      name,
      shortName: shortName?.text,
      label,
      metaclass,
      path: file.path,
      line,
      documentation,
      external,
    };
    return this.add(fields, element);
  }

  private add(fields: Partial<GraphNode> & Pick<GraphNode, 'id' | 'name' | 'label'>, element?: Element): GraphNode {
    const node: GraphNode = {
      key: this.graph.nodes.length,
      id: fields.id,
      name: fields.name,
      shortName: fields.shortName ?? '',
      label: fields.label,
      metaclass: fields.metaclass ?? '',
      path: fields.path ?? '',
      line: fields.line ?? 0,
      documentation: fields.documentation ?? '',
      aliases: '',
      external: fields.external ?? false,
      digest: fields.digest ?? '',
    };
    this.graph.nodes.push(node);
    if (element) {
      this.nodes.set(element, node);
      this.graph.elements.set(node, element);
    }
    return node;
  }
}
