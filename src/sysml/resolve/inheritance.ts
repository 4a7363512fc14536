import type { Element, ReferenceKind, Value } from '../syntax/model.ts';
import { metadataOf } from './filters.ts';
import { implicitBases } from './implicit-bases.ts';
import { findInherited } from './inherited.ts';
import { findMember } from './members.ts';
import { ROLE_NAMES, takesNameByPosition } from './naming.ts';
import type { Resolver } from './resolver.ts';

export const INHERITS = new Set<ReferenceKind>([
  'typing',
  'conjugatedTyping',
  'specialization',
  'subsetting',
  'crossing',
  'redefinition',
  'reference',
  'conjugation',
  'chaining',
]);
const SYSML_BEHAVIORS = /Action|State|Calculation|Constraint|Case|Requirement|Concern|Viewpoint|Flow|Transition|Node/;
const KERML_BEHAVIORS = /Behavior|Function|Predicate|Interaction|Step|Expression|Invariant/;
const NONE: Element[] = [];

/** The types that an element inherits members from directly: those it names, then those the language implies. */
export function generalsOf(resolver: Resolver, element: Element): Element[] {
  const isType = element.category === 'feature' || element.category === 'classifier';
  return isType ? resolver.remember(resolver.generals, element, computeGenerals) : NONE;
}

/** A type and all that it inherits from, depth first. */
export function ancestry(resolver: Resolver, type: Element): Element[] {
  return reachable(resolver, type, generalsOf);
}

/** The features that this one redefines directly, by name or by its place or role. */
export function redefinedBy(resolver: Resolver, feature: Element): Element[] {
  return resolver.remember(resolver.redefined, feature, computeRedefined);
}

export function redefines(resolver: Resolver, feature: Element, other: Element): boolean {
  return reachable(resolver, feature, redefinedBy).includes(other);
}

/** Where the names after a `.` that follows this value are looked up. */
export function scopeOfValue(resolver: Resolver, value: Value): Element | undefined {
  if (!value.reference || value.kind === 'test') return undefined;
  const target = resolver.resolve(value.reference);
  if (!target || value.kind !== 'call') return target;
  return firstAbove(resolver, target, (type) => type.children.find(({ role }) => role === 'return')) ?? target;
}

function computeGenerals(resolver: Resolver, element: Element): Element[] {
  const { parent, role, value } = element;
  const generals: Element[] = [];
  const add = (general: Element | undefined) => {
    if (general && general !== element) generals.push(general);
  };
  const written = element.references.filter(({ kind }) => INHERITS.has(kind));
  for (const reference of written) add(resolver.resolve(reference));
  if (takesNameByPosition(element)) redefinedBy(resolver, element).forEach(add);
  if (value && written.length === 0 && !element.isParameter) add(scopeOfValue(resolver, value));
  const isVariant = role === 'variant' || parent?.metaclass === 'EnumerationDefinition';
  if (isVariant || role === 'cross' || element.metaclass === 'ConjugatedPortDefinition') add(parent);
  for (const path of implicitBases(element)) add(resolver.roots.standard(path));
  for (const metadata of metadataOf(resolver, element)) add(semanticBase(resolver, metadata));
  return generals;
}

/** Semantic metadata makes what it annotates a kind of its `baseType`. */
function semanticBase(resolver: Resolver, definition: Element): Element | undefined {
  const value = findMember(definition, { resolver, name: 'baseType', accepts: () => true }, 'private')?.value;
  return value && scopeOfValue(resolver, value.kind === 'meta' ? value.subject : value);
}

function computeRedefined(resolver: Resolver, feature: Element): Element[] {
  const written = feature.references.filter(({ kind }) => kind === 'redefinition');
  const named = written.flatMap((reference) => resolver.resolve(reference) ?? []);
  const isImplied = written.length === 0 || feature.isEnd || feature.role === 'return';
  return isImplied && feature.parent ? [...named, ...impliedRedefinitions(resolver, feature, feature.parent)] : named;
}

function impliedRedefinitions(resolver: Resolver, feature: Element, owner: Element): Element[] {
  const { role } = feature;
  const inEachGeneral = (pick: (type: Element) => Element | undefined) =>
    generalsOf(resolver, owner).flatMap((general) => firstAbove(resolver, general, pick) ?? []);
  const atSamePlace = (isPeer: (element: Element) => boolean) => {
    resolver.countLookups(owner, owner.children.length >> 2);
    const place = owner.children.filter(isPeer).indexOf(feature);
    return inEachGeneral((type) => type.children.filter(isPeer)[place]);
  };
  if (feature.isEnd) return atSamePlace(({ isEnd }) => isEnd);
  if (role === 'return' || role === 'subject' || role === 'objective') {
    return inEachGeneral((type) => type.children.find((child) => child.role === role));
  }
  if (feature.isParameter) {
    return hasParameters(owner) ? atSamePlace((child) => child.isParameter && child.role !== 'return') : [];
  }
  const name = role && ROLE_NAMES[role];
  if (!name) return [];
  const found = findInherited(owner, { resolver, name, accepts: () => true }, 'protected', { includesRedefined: true });
  return found ? [found] : [];
}

/** Directed features of a part or a port are no parameters. */
export function hasParameters({ metaclass }: Element): boolean {
  return SYSML_BEHAVIORS.test(metaclass) || KERML_BEHAVIORS.test(metaclass);
}

function firstAbove(resolver: Resolver, type: Element, pick: (type: Element) => Element | undefined) {
  const own = pick(type);
  if (own) return own;
  for (const each of ancestry(resolver, type)) {
    const found = pick(each);
    if (found) return found;
  }
  return undefined;
}

function reachable(resolver: Resolver, start: Element, step: typeof generalsOf): Element[] {
  const found = new Set<Element>();
  const pending = [start];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (found.has(next)) continue;
    resolver.countLookups(next);
    found.add(next);
    for (const above of step(resolver, next).toReversed()) pending.push(above);
  }
  return [...found];
}
