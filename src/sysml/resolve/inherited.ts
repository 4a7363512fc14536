import type { Element, Visibility } from '../syntax/model.ts';
import { findImported } from './imported.ts';
import { generalsOf, redefinedBy, redefines } from './inheritance.ts';
import { findOwned, type Search } from './members.ts';
import { takesNameByPosition } from './naming.ts';
import { tableOf } from './tables.ts';

/** A walk that passes more types than this in vain is worth remembering. */
const LONG_WALK = 40;

/**
 * Of several members that a type inherits under one name, the one that redefines the others. `includesRedefined` also
 * finds what the type's own features redefine, as a redefinition itself has to.
 */
export function findInherited(type: Element, search: Search, access: Visibility, { includesRedefined = false } = {}) {
  const { resolver, name } = search;
  if (type.category === 'package' || !resolver.roots.mayBeInherited(name)) return undefined;
  const { candidates, passed } = findCandidates(type, search, access);
  if (candidates.length === 0) return undefined;
  const inherited = candidates.filter((candidate) => {
    const isHiding = (heir: Element) => hides(heir, candidate, search);
    if (!includesRedefined && isHiding(type)) return false;
    if (!passed.some(isHiding)) return true;
    // It is still inherited if some other way leads up to it.
    const stopAt = (general: Element) => (isHiding(general) ? general : findLocal(general, search, access));
    return searchAbove(type, search, stopAt).candidates.includes(candidate);
  });
  const isReplaced = (one: Element) => inherited.some((other) => other !== one && redefines(resolver, other, one));
  return inherited.find((one) => !isReplaced(one)) ?? inherited[0];
}

function findCandidates(type: Element, search: Search, access: Visibility) {
  const { resolver, name, seen } = search;
  const lacking = resolver.lacking.get(name);
  const gapsBefore = resolver.gaps;
  let isNameMet = false;
  const watched = {
    resolver,
    name,
    seen,
    accepts(candidate: Element) {
      isNameMet = true;
      return search.accepts(candidate);
    },
  };
  const found = searchAbove(type, search, (general) => findLocal(general, watched, access), lacking);
  const isConclusive = !isNameMet && !seen && access === 'protected' && resolver.gaps === gapsBefore;
  if (isConclusive && found.passed.length > LONG_WALK) {
    const known = lacking ?? new Set();
    for (const general of found.passed) known.add(general);
    resolver.lacking.set(name, known);
  }
  return found;
}

type Find = (general: Element) => Element | undefined;

/** Walks up from a type, depth first, and no further along a way once `find` has found something on it. */
function searchAbove(type: Element, { resolver }: Search, find: Find, skipped?: Set<Element>) {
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

function hides(type: Element, inherited: Element, { resolver, name }: Search): boolean {
  if (type.children.length === 0 || type === inherited.parent) return false;
  const { redefining, positional } = tableOf(type);
  resolver.countLookups(type, positional.length >> 2);
  const replaces = (feature: Element) => redefinedBy(resolver, feature).includes(inherited);
  return redefining.get(name)?.some(replaces) || (takesNameByPosition(inherited) && positional.some(replaces));
}

function findLocal(namespace: Element, search: Search, access: Visibility): Element | undefined {
  return findOwned(namespace, search, access) ?? findImported(namespace, search, access);
}
