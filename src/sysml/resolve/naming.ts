import { type Element, isConnector, type Reference, type Role, referenceOf } from '../syntax/model.ts';
import { redefinedBy } from './inheritance.ts';
import type { Resolver } from './resolver.ts';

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
  const seen = new Set<Element>();
  let current = element;
  while (((!current.name && !current.shortName) || current.role === 'accepted') && !seen.has(current)) {
    resolver.countLookup(current);
    seen.add(current);
    const reference = current.role === 'accepted' ? current.references[0] : namingReference(current);
    const isByPosition = !reference && takesNameByPosition(current) && !referenceOf(current, 'redefinition');
    const next = reference ? resolver.resolve(reference) : isByPosition ? redefinedBy(resolver, current)[0] : undefined;
    if (!next) break;
    current = next;
  }
  return current;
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
  if (
    !parent ||
    !(isConnector(parent) || /^(Connection|Interface|Allocation|Flow|Association)/.test(parent.metaclass))
  ) {
    return undefined;
  }
  const peers = parent.children.filter((child) => (element.isEnd ? child.isEnd : child.isParameter));
  if (peers.length !== 2) return undefined;
  const isFirst = peers[0] === element;
  if (!element.isEnd) return parent.role === 'message' ? (isFirst ? 'sourceEvent' : 'targetEvent') : undefined;
  if (parent.metaclass.startsWith('Binding')) return isFirst ? 'thisThing' : 'sameThing';
  if (/^Succession(AsUsage)?$/.test(parent.metaclass)) return isFirst ? 'earlierOccurrence' : 'laterOccurrence';
  return isFirst ? 'source' : 'target';
}
