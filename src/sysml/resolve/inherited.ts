import type { Element, Visibility } from '../syntax/model.ts';
import { findImported } from './imported.ts';
import { generalsOf, redefinedBy, redefines } from './inheritance.ts';
import { findOwned, type Search } from './members.ts';
import { takesNameByPosition } from './naming.ts';
import type { Resolver } from './resolver.ts';
import { tableOf } from './tables.ts';

/** A walk that passes more types than this in vain is worth remembering. */
const LONG_WALK = 40;

interface Options {
  /** Also finds what the type's own features redefine, as a redefinition itself has to. */
  includesRedefined?: boolean;
  /** The namespaces whose imports the search has been through. */
  seen?: Set<Element>;
}

/** Of several members that a type inherits under one name, the one that redefines the others. */
export function findInherited(
  resolver: Resolver,
  type: Element,
  search: Search,
  access: Visibility,
  options: Options = {},
): Element | undefined {
  if (type.category === 'package' || !resolver.roots.mayBeInherited(search.name)) return undefined;
  const { candidates, passed } = findCandidates(resolver, type, search, access, options.seen);
  if (candidates.length === 0) return undefined;
  const inherited = candidates.filter((candidate) => {
    const isHiding = (heir: Element) => hides(resolver, heir, candidate, search.name);
    if (!options.includesRedefined && isHiding(type)) return false;
    if (!passed.some(isHiding)) return true;
    // It is still inherited if some other way leads up to it.
    const stopAt = (general: Element) =>
      isHiding(general) ? general : findLocal(resolver, general, search, access, options.seen);
    return searchAbove(resolver, type, stopAt).candidates.includes(candidate);
  });
  const isReplaced = (one: Element) => inherited.some((other) => other !== one && redefines(resolver, other, one));
  return inherited.find((one) => !isReplaced(one)) ?? inherited[0];
}

function findCandidates(resolver: Resolver, type: Element, search: Search, access: Visibility, seen?: Set<Element>) {
  const { name } = search;
  const lacking = resolver.lacking.get(name);
  const gapsBefore = resolver.gaps;
  let isNameMet = false;
  const watched = {
    name,
    accepts(candidate: Element) {
      isNameMet = true;
      return search.accepts(candidate);
    },
  };
  const found = searchAbove(resolver, type, (general) => findLocal(resolver, general, watched, access, seen), lacking);
  const isConclusive = !isNameMet && !seen && access === 'protected' && resolver.gaps === gapsBefore;
  if (isConclusive && found.passed.length > LONG_WALK) {
    const known = lacking ?? new Set();
    for (const general of found.passed) known.add(general);
    resolver.lacking.set(name, known);
  }
  return found;
}

/** Walks up from a type, depth first, and no further along a way once `find` has found something on it. */
function searchAbove(
  resolver: Resolver,
  type: Element,
  find: (general: Element) => Element | undefined,
  skipped?: Set<Element>,
) {
  const visited = new Set([type]);
  const candidates: Element[] = [];
  const passed: Element[] = [];
  const pending = generalsOf(resolver, type).toReversed();
  for (let general = pending.pop(); general; general = pending.pop()) {
    if (visited.has(general) || skipped?.has(general)) continue;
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
  resolver.countLookups(type, positional.length >> 2);
  const replaces = (feature: Element) => redefinedBy(resolver, feature).includes(inherited);
  return redefining.get(name)?.some(replaces) || (takesNameByPosition(inherited) && positional.some(replaces));
}

function findLocal(resolver: Resolver, namespace: Element, search: Search, access: Visibility, seen?: Set<Element>) {
  return findOwned(resolver, namespace, search, access) ?? findImported(resolver, namespace, search, access, seen);
}
