import type { Element, Import, Visibility } from '../syntax/model.ts';
import { passesFilters } from './filters.ts';
import { findInherited } from './inherited.ts';
import { findOwned, type Search } from './members.ts';
import type { Resolver } from './resolver.ts';
import { isVisible, subtreeOf } from './tables.ts';

/** Imports are walked with a stack, since they chain and form cycles. */
export function findImported(
  resolver: Resolver,
  namespace: Element,
  search: Search,
  access: Visibility,
  alreadySeen?: Set<Element>,
): Element | undefined {
  if (!namespace.imports || !resolver.roots.mayBeImported(search.name)) return undefined;
  const seen = alreadySeen ?? new Set<Element>();
  if (seen.has(namespace)) return undefined;
  const hasOtherName = resolver.roots.mayHaveOtherName(search.name);
  const pending: { each: Import; search: Search }[] = [];
  const enter = (importer: Element, outer: Search, least: Visibility) => {
    seen.add(importer);
    const imports = importer.imports ?? [];
    resolver.countLookups(importer, imports.length >> 2);
    for (let index = imports.length - 1; index >= 0; index--) {
      const each = imports[index];
      if (!each || !isVisible(each.visibility, least) || !mayBringIn(each, search.name, hasOtherName)) continue;
      pending.push({ each, search: filtered(resolver, outer, each) });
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
      findInherited(resolver, source, next.search, least, { seen }) ??
      subtree?.named.get(search.name)?.find(next.search.accepts);
    if (found) return found;
    for (const importer of subtree?.importing ?? [source]) if (!seen.has(importer)) enter(importer, next.search, least);
  }
  return undefined;
}

function mayBringIn({ reference, isWildcard, isRecursive }: Import, name: string, hasOtherName: boolean): boolean {
  if (isWildcard || isRecursive || reference.segments.at(-1)?.text === name) return true;
  // The element's other name is imported too. The library never relies on that, and asking would load more of it.
  return hasOtherName && reference.owner.file.origin === 'model';
}

function findImportedByName(resolver: Resolver, { reference }: Import, search: Search): Element | undefined {
  const last = reference.segments.at(-1);
  if (!last) return undefined;
  const member = resolver.resolve(reference) && last.target;
  const isNamed = last.text === search.name || member?.name?.text === search.name;
  return member && (isNamed || member.shortName?.text === search.name) && search.accepts(member) ? member : undefined;
}

function filtered(resolver: Resolver, search: Search, { filters, reference }: Import): Search {
  if (filters.length === 0 && !reference.owner.filters) return search;
  const all = [...filters, ...(reference.owner.filters ?? [])];
  return { name: search.name, accepts: (found) => search.accepts(found) && passesFilters(resolver, found, all) };
}
