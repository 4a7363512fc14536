import type { Element, Visibility } from '../syntax/model.ts';
import { findImported } from './imported.ts';
import { redefinedBy } from './inheritance.ts';
import { findInherited } from './inherited.ts';
import { effectiveName } from './naming.ts';
import type { Resolver } from './resolver.ts';
import { isVisible, tableOf } from './tables.ts';

/** One name that is being looked up. */
export interface Search {
  resolver: Resolver;
  name: string;
  accepts(candidate: Element): boolean;
  /** The namespaces whose imports it has been through, once it has entered one. */
  seen?: Set<Element>;
}

/** A member of a namespace: its own, an inherited or an imported one. `access` is the least visible that counts. */
export function findMember(namespace: Element, search: Search, access: Visibility): Element | undefined {
  const owned = findOwned(namespace, search, access);
  if (owned) return owned;
  const inherited = findInherited(namespace, search, access === 'public' ? 'public' : 'protected');
  if (!inherited) return findImported(namespace, search, access);
  return (inherited.shortName && redefinedUnderOtherName(namespace, inherited, search)) ?? inherited;
}

export function findOwned(namespace: Element, search: Search, access: Visibility): Element | undefined {
  const { resolver, name } = search;
  resolver.countLookups(namespace);
  if (namespace.children.length === 0) return undefined;
  const { named, unnamed } = tableOf(namespace);
  const namesakes = named.get(name);
  if (namesakes) for (const member of namesakes) if (isWanted(member, search, access)) return member;
  return unnamed.find((feature) => effectiveName(resolver, feature) === name && isWanted(feature, search, access));
}

function isWanted(member: Element, search: Search, access: Visibility): boolean {
  search.resolver.countLookups(member);
  return isVisible(member.visibility, access) && search.accepts(member);
}

/** `:>> kg` takes both names of what it redefines, but the table knows only the one that is written. */
function redefinedUnderOtherName(type: Element, inherited: Element, { resolver, name, accepts }: Search) {
  const other = inherited.name?.text === name ? inherited.shortName : inherited.name;
  const features = (other && tableOf(type).redefining.get(other.text)) ?? [];
  return features.find((each) => !each.name && accepts(each) && redefinedBy(resolver, each).includes(inherited));
}
