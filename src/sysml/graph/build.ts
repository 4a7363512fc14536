import { basename } from 'node:path';
import { sha256 } from '../../base/text.ts';
import type { Model } from '../resolve/link.ts';
import { Element, namesOf, type Reference, referenceOf, type SourceFile } from '../syntax/model.ts';
import { spell, written } from '../syntax/names.ts';
import { positionOf } from '../syntax/positions.ts';
import { Graph, type GraphNode } from './graph.ts';
import { type End, type Link, linksOf } from './links.ts';
import { type EdgeType, labelOf, type NodeRow, SPECIALIZATIONS } from './schema.ts';

/** An element, a file, a reference that leads nowhere, or a name in a library that is not there. */
type Subject = Element | SourceFile | Reference | string;

export function buildGraph(model: Model): Graph {
  const builder = new Builder(model);
  for (const element of model.elements) builder.declare(element);
  for (const element of model.elements) builder.relate(element);
  return builder.graph;
}

class Builder {
  readonly graph = new Graph();
  private readonly nodes = new Map<Subject, GraphNode>();
  private readonly connected = new Set<string>();

  constructor(private readonly model: Model) {}

  declare(element: Element): void {
    const { file, parent, metaclass } = element;
    if (!parent) {
      const [path, digest] = [file.path, sha256(file.text)];
      this.add(file, { id: path, name: basename(path), label: 'Document', metaclass, path, line: 1, digest }, element);
      return;
    }
    if (!this.isNode(element)) return;
    const node = this.nodeOf(element);
    let around = parent;
    while (around.parent && around.category !== 'package') around = around.parent;
    this.contain('IN_DOCUMENT', node, this.nodes.get(file));
    if (around.parent) this.contain('IN_PACKAGE', node, this.nodeOf(around));
    if (parent.parent) this.contain('PARENT', node, this.nodeOf(parent));
  }

  relate(element: Element): void {
    for (const link of linksOf(this.model, element)) this.connect(link, element);
    const reference = referenceOf(element, 'alias');
    const aliased = reference && this.endOf(reference);
    if (!aliased) return;
    const ids = namesOf(element).map((name) => this.model.identities.qualify(element, spell(name)));
    aliased.aliases = [aliased.aliases, ...ids].filter(Boolean).join('\n');
  }

  private contain(type: EdgeType, from: GraphNode, to: GraphNode | undefined): void {
    if (to) this.graph.addEdge({ type, from, to, via: '', line: from.line, chain: [] });
  }

  private connect(link: Link, element: Element): void {
    const [from, to] = [this.endOf(link.from), this.endOf(link.to)];
    if (!from || !to) return;
    // What is said by or of an element that is no node falls to its owner, of which it is true only loosely.
    const isLoose = !this.isNode(link.from) || !this.isNode(link.to);
    if (from === to && (isLoose || link.via === 'expression')) return;
    const isDemoted = isLoose && (SPECIALIZATIONS.includes(link.type) || link.via === 'reference');
    // What is unresolved satisfies and types nothing. It stays an end, since a connector's ends count by their places.
    const isEnd = link.type === 'CONNECTION_END';
    const type = isDemoted || (!isEnd && (from.isUnresolved || to.isUnresolved)) ? 'USES' : link.type;
    const via = isDemoted ? 'unnamed' : link.via;
    const chain = [...this.chainOf(link.from), ...this.chainOf(link.to)].map((step) => this.nodeOf(step));
    const identity = `${type} ${via} ${from.key} ${to.key} ${chain.map(({ key }) => key)}`;
    if (!isEnd && this.connected.has(identity)) return;
    this.connected.add(identity);
    const { start } = (link.to instanceof Element ? undefined : link.to.segments[0]) ?? element;
    this.graph.addEdge({ type, from, to, via, line: positionOf(element.file, start).line, chain });
  }

  /** The features that a chain passes on the way to its target. */
  private chainOf(end: End): Element[] {
    if (end instanceof Element) return [];
    const { segments, base, owner } = end;
    const steps = segments.flatMap(({ target }, index) =>
      target && segments[index + 1]?.followsDot ? (this.model.resolver.followAlias(target) ?? []) : [],
    );
    const prefix = owner.role === 'flowFeature' ? base?.reference : undefined;
    return prefix?.target ? [...this.chainOf(prefix), prefix.target, ...steps] : steps;
  }

  private isNode(end: End): boolean {
    const element = end instanceof Element ? end : end.target;
    return !element || this.model.identities.of(element) !== undefined;
  }

  private endOf(end: End): GraphNode | undefined {
    if (end instanceof Element) return this.nodeOf(end);
    if (end.target) return this.nodeOf(end.target);
    const id = this.model.external.get(end);
    if (id === undefined) return this.unresolved(end);
    const name = id.split(/::|\./).at(-1)?.replace(/^'|'$/g, '') ?? id;
    return this.nodes.get(id) ?? this.add(id, { id, name, label: 'External', external: true });
  }

  /** It has no name, so that nothing finds it in the place of an element. */
  private unresolved(reference: Reference): GraphNode | undefined {
    const { kind, base, owner, segments } = reference;
    if (!segments[0] || kind === 'expression') return undefined;
    const id = `?${base?.reference ? `${written(base.reference)}.` : ''}${written(reference)}`;
    const { line } = positionOf(owner.file, segments[0].start);
    return this.nodes.get(reference) ?? this.add(reference, { id, label: 'Unresolved', path: owner.file.path, line });
  }

  private nodeOf(wanted: Element): GraphNode {
    const { identities } = this.model;
    const nearest = identities.nearest(wanted);
    const subject = nearest ?? wanted.file;
    const known = this.nodes.get(subject);
    if (known) return known;
    const element = nearest ?? wanted;
    const { file, metaclass, start, shortName, documentation } = element;
    const { id = file.path, name = '' } = identities.of(element) ?? {};
    const what = { id, name, shortName: shortName?.text ?? '', label: labelOf(metaclass), metaclass, documentation };
    const where = { path: file.path, line: positionOf(file, start).line, external: file.origin === 'library' };
    return this.add(subject, { ...what, ...where }, element);
  }

  private add(subject: Subject, columns: Partial<NodeRow>, element?: Element): GraphNode {
    const node = this.graph.addNode(columns, element);
    this.nodes.set(subject, node);
    return node;
  }
}
