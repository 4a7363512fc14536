import { ancestry } from '../resolve/inheritance.ts';
import type { Model } from '../resolve/link.ts';
import { namesNoRequirement, verbOf } from '../slips.ts';
import {
  type Element,
  isConnector,
  isMetadata,
  type Reference,
  type ReferenceKind,
  referenceOf,
} from '../syntax/model.ts';
import type { EdgeType } from './schema.ts';

/** A reference stands for its target. */
export type End = Element | Reference;

/** An edge before its ends are nodes. */
export interface Link {
  type: EdgeType;
  via: string;
  from: End;
  to: End;
}

const EDGE_OF: Partial<Record<ReferenceKind, EdgeType>> = {
  typing: 'TYPES',
  conjugatedTyping: 'TYPES',
  specialization: 'SPECIALIZES',
  subsetting: 'SUBSETS',
  crossing: 'SUBSETS',
  redefinition: 'REDEFINES',
  reference: 'REFERENCES',
  import: 'IMPORTS',
  alias: 'IMPORTS',
};

/** Every edge that the text of one element calls for, containment aside. */
export function linksOf(model: Model, element: Element): Link[] {
  const isNode = model.identities.of(element) !== undefined;
  const verb = verbOf(element);
  const traces = verb && !element.isNegated && !namesNoRequirement(model, element) ? traceLinks(element, verb) : [];
  const isSatisfying = verb === 'satisfy' && traces.length > 0;
  const links = namedLinks(element).filter(({ via }) => isNode || !isToldOtherwise(element, via, isSatisfying));
  if (isConnector(element)) links.push(...connectorLinks(element), ...derivationLinks(model, element));
  return [...links, ...traces];
}

/** The names in `connect a to b` and `satisfy r by a` have edges of their own kind, and need no more. */
function isToldOtherwise(element: Element, via: string, isSatisfying: boolean): boolean {
  if (element.role === 'flowFeature') return true;
  const isJoining = element.isEnd || element.parent?.role === 'message';
  return (isJoining || isSatisfying) && (via === 'reference' || via === 'satisfier');
}

function namedLinks(element: Element): Link[] {
  const sources = element.references.filter(({ kind }) => kind === 'source');
  return element.references.flatMap((to): Link[] => {
    const { kind } = to;
    if (kind === 'end' && isConnector(element)) return [];
    const link: Link = { type: EDGE_OF[kind] ?? 'USES', via: kind, from: element, to };
    if (sources.length === 0 || kind === 'source' || kind === 'metadata') return [link];
    // A relationship that is declared on its own joins its two sides.
    if (element.metaclass === 'Dependency') return sources.map((from) => ({ ...link, via: 'dependency', from }));
    // What is said of a chain is not true of its last feature in general.
    const isOfChain = (from: Reference) => from.segments.some(({ followsDot }) => followsDot);
    return sources.map((from) => (isOfChain(from) ? { ...link, type: 'USES', via: 'chain', from } : { ...link, from }));
  });
}

function connectorLinks(connector: Element): Link[] {
  const ends = endsOf(connector).map(({ reference }) => reference);
  const links = ends.map((to): Link => ({ type: 'CONNECTION_END', via: 'end', from: connector, to }));
  const [from, to] = ends;
  if (connector.metaclass.startsWith('Binding') && from && to)
    links.push({ type: 'BINDING', via: 'binding', from, to });
  return links;
}

function endsOf(connector: Element): { end: Element; reference: Reference }[] {
  const direct = connector.references.filter(({ kind }) => kind === 'end');
  const declared = connector.children
    .filter((child) => child.isEnd || (connector.role === 'message' && child.isShorthand && child.isParameter))
    .flatMap((end) => {
      const flowing = end.children.find(({ role }) => role === 'flowFeature');
      const reference = flowing ? referenceOf(flowing, 'redefinition') : referenceOf(end, 'reference');
      return reference ? [{ end, reference }] : [];
    });
  return [...direct.map((reference) => ({ end: connector, reference })), ...declared];
}

/** With no `by`, what satisfies is the owner. `verify R` stands in the objective of the case that verifies. */
function traceLinks(usage: Element, via: 'satisfy' | 'verify'): Link[] {
  const owner = via === 'verify' && usage.parent?.role === 'objective' ? usage.parent.parent : usage.parent;
  const from = referenceOf(usage, 'satisfier') ?? owner ?? usage;
  return requirementsOf(usage).map((to) => ({ type: via === 'verify' ? 'VERIFY' : 'SATISFY', via, from, to }));
}

/** The requirement that a usage refers to; or, where it declares one, that one and its definitions. */
function requirementsOf(usage: Element): End[] {
  const referred = referenceOf(usage, 'reference');
  if (referred) return [referred];
  const generals = usage.references.filter(({ kind }) => ['typing', 'subsetting', 'redefinition'].includes(kind));
  return usage.name ? [usage, ...generals] : generals;
}

/** Derivations are told by the library's names, so that they are found without the library too. */
function derivationLinks(model: Model, connection: Element): Link[] {
  if (connection.metaclass !== 'ConnectionUsage') return [];
  const isMarked = (element: Element, mark: RegExp) =>
    ancestry(model.resolver, element).some((each) => marksOf(each).some((name) => mark.test(name)));
  const ends = endsOf(connection);
  const original = ends.find(({ end }) => isMarked(end, /^original(Requirement(s|Metadata)?)?$/i)) ?? ends[0];
  if (!original || !isMarked(connection, /^derivation(s|Metadata)?$/i)) return [];
  const to = original.reference;
  return ends.flatMap(({ reference: from }) => (from === to ? [] : [{ type: 'DERIVE', via: 'derivation', from, to }]));
}

function marksOf(element: Element): string[] {
  return [element, ...element.children.filter(isMetadata)]
    .flatMap(({ references }) => references)
    .filter(({ kind }) => kind !== 'expression' && kind !== 'reference')
    .flatMap(({ segments }) => segments.at(-1)?.text ?? []);
}
