import { append } from '../collections.ts';
import type { Element, Import, Visibility } from '../syntax/model.ts';
import { passesFilters } from './filters.ts';
import { generalsOf, redefinedBy, redefines } from './inheritance.ts';
import { effectiveName, namingReference, takesNameByPosition } from './naming.ts';
import type { Resolver } from './resolver.ts';

export interface Search {
  name: string;
  accepts(candidate: Element): boolean;
}

interface Table {
  named: Map<string, Element[]>;
  /** Features whose name, if they have none, and whose redefinitions follow from their place or role. */
  positional: Element[];
  /** Features by the last name in each of their redefinitions. */
  redefining: Map<string, Element[]>;
}

interface Subtree {
  named: Map<string, Element[]>;
  importing: Element[];
}

const tables = new WeakMap<Element, Table>();
const subtrees = { public: new WeakMap<Element, Subtree>(), private: new WeakMap<Element, Subtree>() };

/** A member of a namespace: its own, an inherited or an imported one. `access` is the least visible that counts. */
export function findMember(
  resolver: Resolver,
  namespace: Element,
  search: Search,
  access: Visibility,
): Element | undefined {
  const owned = findOwned(resolver, namespace, search, access);
  if (owned) return owned;
  const inherited = findInherited(resolver, namespace, search, access === 'public' ? 'public' : 'protected', true);
  if (!inherited) return findImported(resolver, namespace, search, access);
  return (inherited.shortName && redefinedUnderOtherName(resolver, namespace, inherited, search)) ?? inherited;
}

/** `:>> kg` takes both names of what it redefines, but the table knows only the one that is written. */
function redefinedUnderOtherName(resolver: Resolver, type: Element, inherited: Element, search: Search) {
  const other = inherited.name?.text === search.name ? inherited.shortName : inherited.name;
  const features = (other && tableOf(type).redefining.get(other.text)) ?? [];
  return features.find((each) => !each.name && search.accepts(each) && redefinedBy(resolver, each).includes(inherited));
}

/** With `isHiddenByOwn`, what the type's own features redefine is no longer inherited. */
export function findInherited(
  resolver: Resolver,
  type: Element,
  search: Search,
  access: Visibility,
  isHiddenByOwn: boolean,
  seen?: Set<Element>,
): Element | undefined {
  if (generalsOf(resolver, type).length === 0) return undefined;
  const { candidates, passed } = searchAbove(resolver, type, (general) =>
    findLocal(resolver, general, search, access, seen),
  );
  const inherited = candidates.filter((candidate) => {
    const isHiding = (heir: Element) => hides(resolver, heir, candidate, search.name);
    if (isHiddenByOwn && isHiding(type)) return false;
    if (!passed.some(isHiding)) return true;
    // It is still inherited if some other way leads up to it.
    const stopAt = (general: Element) => (isHiding(general) ? general : findLocal(resolver, general, search, access));
    return searchAbove(resolver, type, stopAt).candidates.includes(candidate);
  });
  return (
    inherited.find((one) => !inherited.some((other) => other !== one && redefines(resolver, other, one))) ??
    inherited[0]
  );
}

/** Walks up from a type, depth first, and no further along a way once `find` has found something on it. */
function searchAbove(resolver: Resolver, type: Element, find: (general: Element) => Element | undefined) {
  const visited = new Set([type]);
  const candidates: Element[] = [];
  const passed: Element[] = [];
  const pending = generalsOf(resolver, type).toReversed();
  for (let general = pending.pop(); general; general = pending.pop()) {
    if (visited.has(general)) continue;
    visited.add(general);
    const found = find(general);
    if (found) candidates.push(found);
    else {
      passed.push(general);
      const above = generalsOf(resolver, general);
      for (let index = above.length - 1; index >= 0; index--) pending.push(above[index] ?? general);
    }
  }
  return { candidates, passed };
}

function hides(resolver: Resolver, type: Element, inherited: Element, name: string): boolean {
  if (type.children.length === 0 || type === inherited.parent) return false;
  const { redefining, positional } = tableOf(type);
  const replaces = (feature: Element) => redefinedBy(resolver, feature).includes(inherited);
  return redefining.get(name)?.some(replaces) || (takesNameByPosition(inherited) && positional.some(replaces));
}

function findLocal(resolver: Resolver, namespace: Element, search: Search, access: Visibility, seen?: Set<Element>) {
  return findOwned(resolver, namespace, search, access) ?? findImported(resolver, namespace, search, access, seen);
}

/** Imports are walked with a stack, since they chain and form cycles. */
function findImported(
  resolver: Resolver,
  namespace: Element,
  search: Search,
  access: Visibility,
  alreadySeen?: Set<Element>,
): Element | undefined {
  if (!namespace.imports) return undefined;
  const seen = alreadySeen ?? new Set<Element>();
  if (seen.has(namespace)) return undefined;
  const pending: { each: Import; search: Search }[] = [];
  const enter = (importer: Element, outer: Search, least: Visibility) => {
    seen.add(importer);
    const imports = importer.imports ?? [];
    for (let index = imports.length - 1; index >= 0; index--) {
      const each = imports[index];
      if (each && isVisible(each.visibility, least)) pending.push({ each, search: filtered(resolver, outer, each) });
    }
  };
  enter(namespace, search, access);

  for (let next = pending.pop(); next; next = pending.pop()) {
    const { each } = next;
    const named = each.isWildcard ? undefined : findImportedByName(resolver, each, next.search);
    if (named) return named;
    const source = each.isWildcard || each.isRecursive ? resolver.resolve(each.reference) : undefined;
    if (!source) continue;
    const least = each.ignoresVisibility ? 'private' : 'public';
    const subtree = each.isRecursive ? subtreeOf(source, least) : undefined;
    const found =
      findOwned(resolver, source, next.search, least) ??
      findInherited(resolver, source, next.search, least, true, seen) ??
      subtree?.named.get(search.name)?.find(next.search.accepts);
    if (found) return found;
    for (const importer of subtree?.importing ?? [source]) if (!seen.has(importer)) enter(importer, next.search, least);
  }
  return undefined;
}

function findImportedByName(resolver: Resolver, { reference }: Import, search: Search): Element | undefined {
  const last = reference.segments.at(-1);
  // The element's other name is imported too. The library never relies on that, and asking would load more of it.
  if (!last || (last.text !== search.name && reference.owner.file.origin === 'library')) return undefined;
  const member = resolver.resolve(reference) && last.target;
  const isNamed = last.text === search.name || member?.name?.text === search.name;
  return member && (isNamed || member.shortName?.text === search.name) && search.accepts(member) ? member : undefined;
}

function filtered(resolver: Resolver, search: Search, { filters, reference }: Import): Search {
  if (filters.length === 0 && !reference.owner.filters) return search;
  const all = [...filters, ...(reference.owner.filters ?? [])];
  return { name: search.name, accepts: (found) => search.accepts(found) && passesFilters(resolver, found, all) };
}

function findOwned(resolver: Resolver, namespace: Element, search: Search, access: Visibility): Element | undefined {
  resolver.countLookup(namespace);
  if (namespace.children.length === 0) return undefined;
  const { named, positional } = tableOf(namespace);
  for (const member of named.get(search.name) ?? NONE) {
    if (isVisible(member.visibility, access) && search.accepts(member)) return member;
  }
  for (const feature of positional) {
    if (feature.name || !isVisible(feature.visibility, access)) continue;
    if (effectiveName(resolver, feature) === search.name && search.accepts(feature)) return feature;
  }
  return undefined;
}

const NONE: readonly Element[] = [];

function isVisible(visibility: Visibility, least: Visibility): boolean {
  return visibility === 'public' || least === 'private' || visibility === least;
}

function tableOf(namespace: Element): Table {
  const known = tables.get(namespace);
  if (known) return known;
  const table: Table = { named: new Map(), positional: [], redefining: new Map() };
  for (const child of namespace.children) {
    for (const name of writtenNames(child)) append(table.named, name, child);
    if (takesNameByPosition(child)) table.positional.push(child);
    for (const { kind, segments } of child.references) {
      if (kind === 'redefinition') append(table.redefining, segments.at(-1)?.text ?? '', child);
    }
  }
  tables.set(namespace, table);
  return table;
}

function writtenNames(element: Element): string[] {
  if (element.metaclass === 'ConjugatedPortDefinition') return [`~${element.parent?.name?.text}`];
  const name = element.name ?? namingReference(element)?.segments.at(-1);
  return [name?.text, element.shortName?.text].filter((text) => text !== undefined);
}

/** What `::**` reaches below a namespace. */
function subtreeOf(top: Element, least: 'public' | 'private'): Subtree {
  const known = subtrees[least].get(top);
  if (known) return known;
  const subtree: Subtree = { named: new Map(), importing: [] };
  const visit = (namespace: Element) => {
    if (namespace.imports) subtree.importing.push(namespace);
    const visible = namespace.children.filter((child) => isVisible(child.visibility, least));
    for (const child of visible) for (const name of writtenNames(child)) append(subtree.named, name, child);
    for (const child of visible) visit(child);
  };
  visit(top);
  subtrees[least].set(top, subtree);
  return subtree;
}
