import { type Element, type Import, namesOf, type Visibility } from '../syntax/model.ts';
import { passesFilters } from './filters.ts';
import { findInherited } from './inherited.ts';
import { findOwned, type Search } from './members.ts';
import { isVisible, subtreeOf } from './tables.ts';

/** Imports are walked with a stack, since they chain and form cycles. */
export function findImported(namespace: Element, search: Search, access: Visibility): Element | undefined {
  const { resolver, name, accepts } = search;
  if (!namespace.imports || !resolver.roots.mayBeImported(name)) return undefined;
  const seen = search.seen ?? new Set();
  if (seen.has(namespace)) return undefined;
  const hasOtherName = resolver.roots.mayHaveOtherName(name);
  const pending: { each: Import; search: Search }[] = [];
  const enter = (importer: Element, outer: Search, least: Visibility) => {
    seen.add(importer);
    const imports = importer.imports ?? [];
    resolver.countLookups(importer, imports.length >> 2);
    for (let index = imports.length - 1; index >= 0; index--) {
      const each = imports[index];
      if (!each || !isVisible(each.visibility, least) || !mayBringIn(each, name, hasOtherName)) continue;
      pending.push({ each, search: filtered(outer, each) });
    }
  };
  enter(namespace, { resolver, name, accepts, seen }, access);

  for (let next = pending.pop(); next; next = pending.pop()) {
    const { each } = next;
    const named = each.isWildcard ? undefined : findImportedByName(each, next.search);
    if (named) return named;
    const source = each.isWildcard || each.isRecursive ? resolver.resolve(each.reference) : undefined;
    if (!source) continue;
    const least = each.ignoresVisibility ? 'private' : 'public';
    const subtree = each.isRecursive ? subtreeOf[least](source) : undefined;
    const found =
      findOwned(source, next.search, least) ??
      findInherited(source, next.search, least) ??
      subtree?.named.get(name)?.find(next.search.accepts);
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

function findImportedByName({ reference }: Import, { resolver, name, accepts }: Search): Element | undefined {
  const last = reference.segments.at(-1);
  const member = resolver.resolve(reference) && last?.target;
  return member && (last?.text === name || namesOf(member).includes(name)) && accepts(member) ? member : undefined;
}

function filtered(search: Search, { filters, reference }: Import): Search {
  if (filters.length === 0 && !reference.owner.filters) return search;
  const all = [...filters, ...(reference.owner.filters ?? [])];
  return { ...search, accepts: (found) => search.accepts(found) && passesFilters(search.resolver, found, all) };
}
