import { type Element, isConnector, type Reference, type ReferenceKind, type Segment } from '../syntax/model.ts';
import { ancestry, scopeOfValue } from './inheritance.ts';
import { findInherited } from './inherited.ts';
import { findMember, type Search } from './members.ts';
import { namingReference } from './naming.ts';
import type { Resolver } from './resolver.ts';

const NEEDS_FEATURE = new Set<ReferenceKind>([
  'subsetting',
  'crossing',
  'redefinition',
  'reference',
  'chaining',
  'end',
  'satisfier',
]);
const NEEDS_TYPE = new Set<ReferenceKind>(['typing', 'conjugatedTyping', 'specialization', 'conjugation', 'metadata']);

/** Looks each name of a reference up in the one before, and notes on every segment what it found. */
export function findTarget(resolver: Resolver, reference: Reference): Element | undefined {
  let current = reference.base && scopeOfValue(resolver, reference.base);
  if (reference.base && !current) return undefined;
  const { segments, owner } = reference;
  for (const [index, segment] of segments.entries()) {
    const search = { resolver, name: segment.text, accepts: acceptance(resolver, reference, index) };
    if (segment.isGlobal) segment.target = findGlobal(search, owner);
    else if (current) segment.target = findQualified(current, search, owner, segments[index - 1]);
    else segment.target = findFirst(reference, search);
    current = segment.target && resolver.followAlias(segment.target);
    if (!current) return undefined;
  }
  if (reference.kind !== 'conjugatedTyping') return current;
  return current?.children.find((child) => child.metaclass === 'ConjugatedPortDefinition') ?? current;
}

/** The namespace in which the search for a reference's first name starts. */
export function startingScope({ kind, owner }: Reference): Element {
  const { parent } = owner;
  if (!parent || kind === 'expression' || kind === 'import') return owner;
  // The ends of `connect a to b` are around the connector, even if it has features of the same names.
  if (owner.role === 'flowFeature') return parent.parent?.parent ?? parent;
  const isEnd = kind === 'reference' && (owner.isEnd || owner.isShorthand) && isConnector(parent);
  return (isEnd && owner.role !== 'effect' ? parent.parent : undefined) ?? parent;
}

function findFirst(reference: Reference, search: Search): Element | undefined {
  const { owner, kind, segments } = reference;
  const start = startingScope(reference);
  // What a feature redefines is inherited by its owner, never declared beside it.
  const skipsSiblings = kind === 'redefinition' && start.category !== 'package' && owner.role !== 'flowFeature';
  const isOnItsOwn = owner.category === 'other';
  for (let scope: Element | undefined = start; scope; scope = scope.parent) {
    const found =
      scope === start && skipsSiblings && !isOnItsOwn
        ? findInherited(scope, search, 'protected', { includesRedefined: true })
        : findMember(scope, search, 'private');
    if (found) return found;
  }
  const mayBeBeside = start !== owner.parent || (skipsSiblings && segments.length > 1);
  const lastResort = kind === 'mention' || kind === 'satisfier' ? owner : mayBeBeside ? owner.parent : undefined;
  return findGlobal(search, owner) ?? (lastResort && findMember(lastResort, search, 'private'));
}

function findGlobal(search: Search, from: Element): Element | undefined {
  const { roots } = search.resolver;
  const declared = roots.named(search.name, from.file).find(search.accepts);
  if (declared || from.file.origin === 'library') return declared;
  for (const root of roots.reexporting) {
    const found = findMember(root, search, 'public');
    if (found) return found;
  }
  return undefined;
}

function findQualified(namespace: Element, search: Search, from: Element, qualifier?: Segment): Element | undefined {
  const { resolver } = search;
  const found = findMember(namespace, search, 'public');
  if (found) return found;
  for (let scope = from.parent; scope; scope = scope.parent) {
    if (!ancestry(resolver, scope).includes(namespace)) continue;
    const hidden = findMember(namespace, search, scope === namespace ? 'private' : 'protected');
    if (hidden) return hidden;
  }
  if (!qualifier || namespace.parent?.parent) return undefined;
  // Two files may each declare a top-level package of this name.
  for (const namesake of resolver.roots.named(qualifier.text, from.file)) {
    const member = namesake === namespace ? undefined : findMember(namesake, search, 'public');
    if (!member) continue;
    qualifier.target = namesake;
    return member;
  }
  return undefined;
}

/** A name is passed over where it denotes the wrong sort of thing, or the very element that is being declared. */
function acceptance(resolver: Resolver, reference: Reference, index: number): Search['accepts'] {
  const { kind, owner, segments } = reference;
  const next = segments[index + 1];
  const isNamedByThis = index === 0 && namingReference(owner) === reference;
  const excludesOwner = isNamedByThis || (!next && (kind === 'redefinition' || kind === 'alias'));
  const needsFeature = next ? next.followsDot : NEEDS_FEATURE.has(kind);
  const needsType = !next && NEEDS_TYPE.has(kind);
  const needsClassifier = needsType && kind === 'specialization' && owner.file.language === 'sysml';
  return (candidate) => {
    if (excludesOwner && candidate === owner) return false;
    if (isNamedByThis && candidate.parent === owner.parent && namingReference(candidate)?.kind === kind) return false;
    if (!needsFeature && !needsType) return true;
    const category = resolver.followAlias(candidate)?.category;
    if (category === undefined) return true;
    return category === 'feature' ? !needsClassifier : category === 'classifier' && !needsFeature;
  };
}
