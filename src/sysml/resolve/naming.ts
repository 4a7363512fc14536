import { type Element, isConnector, type Reference, type Role, referenceOf } from '../syntax/model.ts';
import { redefinedBy } from './inheritance.ts';
import type { Resolver } from './resolver.ts';
import { tableOf } from './tables.ts';

/** Two ends, a payload and a few parameters, with room to spare. */
const MAX_BINARY_PARTS = 50;
const HAS_ENDS = /^(Connection|Interface|Allocation|Flow|Association)/;
const NAMED_BY_REFERENCE = /^(PerformAction|ExhibitState|IncludeUseCase)Usage$/;
const ROLES_NAMED_BY_REFERENCE = new Set<Role | undefined>(['require', 'verify', 'render', 'variant']);

/** What the library calls the feature that each role redefines. Known here, so that ids do not depend on having it. */
export const ROLE_NAMES: Partial<Record<Role, string>> = {
  return: 'result',
  subject: 'subj',
  objective: 'obj',
  entry: 'entryAction',
  do: 'doAction',
  exit: 'exitAction',
  payload: 'payload',
  accepter: 'accepter',
  effect: 'effect',
};

const END_NAMES = {
  message: ['sourceEvent', 'targetEvent'],
  binding: ['thisThing', 'sameThing'],
  succession: ['earlierOccurrence', 'laterOccurrence'],
  other: ['source', 'target'],
};

/** The names that a feature can have without any file spelling them. */
export const IMPLIED_NAMES = [...Object.values(ROLE_NAMES), ...Object.values(END_NAMES).flat()];

/** The name that an element declares, or else the one that it takes from what it redefines or refers to. */
export function effectiveName(resolver: Resolver, element: Element): string | undefined {
  if (element.name) return element.name.text;
  const origin = nameOrigin(resolver, element);
  const declared = origin.name ?? origin.shortName;
  if (element.metaclass === 'ConjugatedPortDefinition') return declared && `~${declared.text}`;
  return (declared ?? namingReference(origin)?.segments.at(-1))?.text ?? defaultName(origin);
}

/** The element whose declaration gives this one its name. Renaming that one renames this one. */
export function nameOrigin(resolver: Resolver, element: Element): Element {
  if (element.metaclass === 'ConjugatedPortDefinition') return element.parent ?? element;
  const gapsBefore = resolver.gaps;
  const passed = new Set<Element>();
  let current = element;
  for (let next: Element | undefined = element; next && !passed.has(next); ) {
    resolver.countLookups(next);
    current = next;
    passed.add(current);
    next = resolver.nameOrigins.get(current) ?? namedAfter(resolver, current);
  }
  if (passed.size > 1 && resolver.gaps === gapsBefore)
    for (const each of passed) resolver.nameOrigins.set(each, current);
  return current;
}

function namedAfter(resolver: Resolver, element: Element): Element | undefined {
  const reference = element.role === 'accepted' ? element.references[0] : namingReference(element);
  if (reference) return resolver.resolve(reference);
  const isByPosition = !element.name && !element.shortName && takesNameByPosition(element);
  return isByPosition && !referenceOf(element, 'redefinition') ? redefinedBy(resolver, element)[0] : undefined;
}

/** The reference that names an element which declares no name, as in `:>> mass` and `perform a.b`. */
export function namingReference(element: Element): Reference | undefined {
  if (element.name || element.shortName || element.category !== 'feature') return undefined;
  const isNamedByReference = ROLES_NAMED_BY_REFERENCE.has(element.role) || NAMED_BY_REFERENCE.test(element.metaclass);
  const referred = isNamedByReference ? referenceOf(element, 'reference') : undefined;
  if (referred) return referred;
  const redefinition = referenceOf(element, 'redefinition');
  const isChain = element.role !== 'flowFeature' && redefinition?.segments.some(({ followsDot }) => followsDot);
  return isChain ? undefined : redefinition;
}

export function takesNameByPosition({ isEnd, isParameter, role }: Element): boolean {
  return isEnd || isParameter || (role !== undefined && role in ROLE_NAMES);
}

function defaultName(element: Element): string | undefined {
  const { parent, role } = element;
  if (role) return ROLE_NAMES[role];
  if (!parent || !(isConnector(parent) || HAS_ENDS.test(parent.metaclass))) return undefined;
  const { positional } = tableOf(parent);
  if (positional.length > MAX_BINARY_PARTS) return undefined;
  const peers = positional.filter((each) => (element.isEnd ? each.isEnd : each.isParameter));
  if (peers.length !== 2) return undefined;
  const place = peers.indexOf(element);
  if (!element.isEnd) return parent.role === 'message' ? END_NAMES.message[place] : undefined;
  if (parent.metaclass.startsWith('Binding')) return END_NAMES.binding[place];
  return END_NAMES[/^Succession(AsUsage)?$/.test(parent.metaclass) ? 'succession' : 'other'][place];
}
