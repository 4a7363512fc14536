import type { Element, Visibility } from '../syntax/model.ts';
import { findImported } from './imported.ts';
import { redefinedBy } from './inheritance.ts';
import { findInherited } from './inherited.ts';
import { effectiveName } from './naming.ts';
import type { Resolver } from './resolver.ts';
import { isVisible, tableOf } from './tables.ts';

export interface Search {
  name: string;
  accepts(candidate: Element): boolean;
}

/** A member of a namespace: its own, an inherited or an imported one. `access` is the least visible that counts. */
export function findMember(
  resolver: Resolver,
  namespace: Element,
  search: Search,
  access: Visibility,
): Element | undefined {
  const owned = findOwned(resolver, namespace, search, access);
  if (owned) return owned;
  const inherited = findInherited(resolver, namespace, search, access === 'public' ? 'public' : 'protected');
  if (!inherited) return findImported(resolver, namespace, search, access);
  return (inherited.shortName && redefinedUnderOtherName(resolver, namespace, inherited, search)) ?? inherited;
}

export function findOwned(
  resolver: Resolver,
  namespace: Element,
  search: Search,
  access: Visibility,
): Element | undefined {
  resolver.countLookups(namespace);
  if (namespace.children.length === 0) return undefined;
  const { named, unnamed } = tableOf(namespace);
  const namesakes = named.get(search.name);
  if (namesakes) for (const member of namesakes) if (isWanted(resolver, member, search, access)) return member;
  for (const feature of unnamed) {
    if (effectiveName(resolver, feature) === search.name && isWanted(resolver, feature, search, access)) return feature;
  }
  return undefined;
}

function isWanted(resolver: Resolver, member: Element, search: Search, access: Visibility): boolean {
  resolver.countLookups(member);
  return isVisible(member.visibility, access) && search.accepts(member);
}

/** `:>> kg` takes both names of what it redefines, but the table knows only the one that is written. */
function redefinedUnderOtherName(resolver: Resolver, type: Element, inherited: Element, search: Search) {
  const other = inherited.name?.text === search.name ? inherited.shortName : inherited.name;
  const features = (other && tableOf(type).redefining.get(other.text)) ?? [];
  return features.find((each) => !each.name && search.accepts(each) && redefinedBy(resolver, each).includes(inherited));
}
