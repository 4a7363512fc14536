import { append } from '../base/collections.ts';
import { REQUIREMENT_KIND } from './graph/schema.ts';
import { ancestry } from './resolve/inheritance.ts';
import type { Model } from './resolve/link.ts';
import { type Element, namesOf, referenceOf } from './syntax/model.ts';
import { spell, written } from './syntax/names.ts';

/** A `satisfy` or `verify` that parses and resolves, and is unlikely to say what its author meant. */
export interface Slip {
  code: 'redeclared_requirement' | 'not_a_requirement';
  usage: Element;
  message: string;
}

export function slipsOf(model: Model): Slip[] {
  const candidates = model.elements.filter(({ metaclass }) => REQUIREMENT_KIND.test(metaclass));
  const byName = new Map<string, Element[]>();
  for (const each of candidates) {
    if (!verbOf(each) && each.role !== 'objective') for (const name of namesOf(each)) append(byName, name, each);
  }
  const slipsAt = (usage: Element) =>
    namesNoRequirement(model, usage) ? [notARequirement(model, usage)] : redeclared(model, usage, byName);
  return candidates.filter(verbOf).flatMap(slipsAt);
}

export function verbOf({ metaclass, role }: Element): 'satisfy' | 'verify' | undefined {
  if (metaclass === 'SatisfyRequirementUsage') return 'satisfy';
  return role === 'verify' ? role : undefined;
}

/** Whether what follows `satisfy` or `verify` is known to be something else. Such a usage traces nothing. */
export function namesNoRequirement(model: Model, usage: Element): boolean {
  const named = referenceOf(usage, 'reference')?.target;
  if (!named || isRequirement(model, named)) return false;
  // A usage with no keyword may be a requirement by a type that was not found.
  const isOpen = /^(Reference)?Usage$/.test(named.metaclass) && named.references.some(({ target }) => !target);
  return !isOpen;
}

function isRequirement({ resolver }: Model, element: Element): boolean {
  if (REQUIREMENT_KIND.test(element.metaclass)) return true;
  resolver.allowLookups();
  return ancestry(resolver, element).some(({ metaclass }) => REQUIREMENT_KIND.test(metaclass));
}

function notARequirement(model: Model, usage: Element): Slip {
  const [named, by] = [referenceOf(usage, 'reference'), referenceOf(usage, 'satisfier')];
  const [verb, name] = [verbOf(usage), named && written(named)];
  const message =
    by?.target && isRequirement(model, by.target)
      ? `satisfy is written backwards: the requirement comes first. Write \`satisfy ${written(by)} by ${name};\``
      : `${name} is no requirement, so this traces nothing. Name a requirement after \`${verb}\``;
  return { code: 'not_a_requirement', usage, message };
}

/** `verify requirement r` declares an `r`, where `verify r` refers to one. It is meant if it says something new. */
function redeclared({ identities }: Model, usage: Element, byName: Map<string, Element[]>): Slip[] {
  const { name, references, children } = usage;
  const generals = references.filter(({ kind }) => kind !== 'satisfier' && kind !== 'metadata');
  if (!name || usage.value || generals.some(({ kind }) => kind !== 'typing')) return [];
  const type = generals[0]?.target;
  const alike = (byName.get(name.text) ?? []).filter(
    (each) => generals.length === 0 || (type && referenceOf(each, 'typing')?.target === type),
  );
  const meant = alike.find(({ file }) => file === usage.file) ?? alike[0];
  if (!meant && generals.length + children.length > 0) return [];

  const [verb, by] = [verbOf(usage), referenceOf(usage, 'satisfier')];
  const id = (meant && identities.of(meant)?.id) ?? spell(name.text);
  const fix = `${verb} ${meant?.category === 'classifier' ? 'requirement : ' : ''}${id}${by ? ` by ${written(by)}` : ''};`;
  const what = meant ? `a new requirement, and does not ${verb} ${id}` : 'a new, empty requirement';
  const message = `\`${verb} requirement ${spell(name.text)}\` declares ${what}. To refer to one, write \`${fix}\``;
  return [{ code: 'redeclared_requirement', usage, message }];
}
