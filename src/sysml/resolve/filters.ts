import { type Element, isMetadata, type ReferenceKind, referenceOf, type Value } from '../syntax/model.ts';
import { ancestry } from './inheritance.ts';
import type { Resolver } from './resolver.ts';

const METACLASS_PACKAGES = ['SysML::Systems', 'KerML::Kernel', 'KerML::Core', 'KerML::Root'];

/**
 * Whether a filtered import lets an element through. Tests for metadata (`@Safety`) and their combinations are
 * evaluated; a condition that needs more than that lets everything through.
 */
export function passesFilters(resolver: Resolver, member: Element, filters: readonly Value[]): boolean {
  const element = resolver.followAlias(member) ?? member;
  return filters.every((filter) => evaluate(resolver, filter, element) !== false);
}

function evaluate(resolver: Resolver, condition: Value, element: Element): boolean | undefined {
  if (condition.kind === 'test') {
    const wanted = resolver.resolve(condition.reference);
    return wanted && hasMetadata(resolver, element, wanted);
  }
  if (!('operands' in condition)) return undefined;
  const results = condition.operands.map((operand) => evaluate(resolver, operand, element));
  if (condition.kind === 'not') return results[0] === undefined ? undefined : !results[0];
  const deciding = condition.kind === 'or';
  if (results.includes(deciding)) return deciding;
  return results.includes(undefined) ? undefined : !deciding;
}

function hasMetadata(resolver: Resolver, element: Element, wanted: Element): boolean | undefined {
  const isWanted = (type: Element | undefined) => type !== undefined && ancestry(resolver, type).includes(wanted);
  if (metadataOf(resolver, element).some(isWanted)) return true;
  const isMetaclass = /(^|[/\\])(SysML\.sysml|KerML\.kerml)$/.test(wanted.file.path);
  if (!isMetaclass) return isAnnotatedFromAfar(resolver, element, isWanted);
  const paths = METACLASS_PACKAGES.map((path) => `${path}::${element.metaclass}`);
  const metaclass = paths.map((path) => resolver.roots.standard(path)).find(Boolean);
  return metaclass && isWanted(metaclass);
}

/** `metadata Safety about x` can stand anywhere. */
function isAnnotatedFromAfar(resolver: Resolver, element: Element, isWanted: (type: Element) => boolean): boolean {
  return resolver.roots.metadataAbout.some(
    (metadata) =>
      metadata.references.some((each) => each.kind === 'mention' && resolver.resolve(each) === element) &&
      isWanted(metadata),
  );
}

/** The definitions of the metadata that is written before an element or in its body. */
export function metadataOf(resolver: Resolver, element: Element): Element[] {
  const definitions: Element[] = [];
  const collect = ({ references }: Element, wanted: ReferenceKind) => {
    for (const reference of references) {
      const definition = reference.kind === wanted && resolver.resolve(reference);
      if (definition) definitions.push(definition);
    }
  };
  collect(element, 'metadata');
  for (const child of element.children)
    if (isMetadata(child) && !referenceOf(child, 'mention')) collect(child, 'typing');
  return definitions;
}
