import { TriangleError } from '../../base/errors.ts';
import { ancestry, redefines } from '../resolve/inheritance.ts';
import type { Model } from '../resolve/link.ts';
import { effectiveName, nameOrigin } from '../resolve/naming.ts';
import { slipsOf } from '../slips.ts';
import type { Element, SourceFile } from '../syntax/model.ts';
import { spell } from '../syntax/names.ts';
import { positionOf } from '../syntax/positions.ts';
import { tokenize } from '../syntax/tokens.ts';
import { type RenamePlan, segmentsOf } from './plan.ts';

const MAX_WARNINGS = 10;

/** Refuses a name that a sibling has, or that one type would both own and inherit. */
export function checkNameIsFree({ elements, resolver }: Model, plan: RenamePlan): void {
  const { element, newName } = plan;
  const afresh = <T>(answer: () => T) => {
    resolver.allowLookups();
    return answer();
  };
  const isCalled = (each: Element) =>
    each.shortName?.text === newName || afresh(() => effectiveName(resolver, each)) === newName;
  const renamed = elements.filter(
    (each) => each === element || (!each.name && afresh(() => nameOrigin(resolver, each)) === element),
  );
  const inherits = (heir: Element, other: Element) =>
    heir.parent !== undefined &&
    other.parent !== undefined &&
    other.visibility !== 'private' &&
    ancestry(resolver, heir.parent).includes(other.parent) &&
    !redefines(resolver, heir, other);

  for (const rival of elements.filter((each) => !renamed.includes(each) && isCalled(each))) {
    const isBeside = (each: Element) => each.parent === rival.parent || (!each.parent?.parent && !rival.parent?.parent);
    if (renamed.some((each) => isBeside(each) || afresh(() => inherits(each, rival) || inherits(rival, each)))) {
      throw collision(plan, `the name is taken at ${placeOf(rival.file, rival.start)}`);
    }
  }
}

/** Refuses a rename after which any name would denote something else, which catches every kind of shadowing. */
export function checkMeaningIsKept(before: Model, after: Model, plan: RenamePlan): void {
  const successors = new Map(before.elements.map((element, index) => [element, after.elements[index]]));
  const segmentsAfter = segmentsOf(after);
  for (const [index, { file, segment }] of segmentsOf(before).entries()) {
    const { target, text, start } = segment;
    if (segmentsAfter[index]?.segment.target === ((target && successors.get(target)) ?? target)) continue;
    throw collision(plan, `${spell(text)} at ${placeOf(file, start)} would then mean something else`);
  }
}

/** Refuses where a syntax error hides a use of the old name, and warns of uses that do not lead to the element. */
export function checkNothingIsMissed(model: Model, { oldName, element }: RenamePlan): string[] {
  const uses = segmentsOf(model).filter(({ segment }) => segment.text === oldName);
  for (const { file, elements, problems } of model.files) {
    if (!problems.some(({ severity }) => severity === 'error')) continue;
    const understood = new Set([
      ...elements.flatMap(({ name, shortName }) => [name?.start, shortName?.start]),
      ...uses.flatMap((use) => (use.file === file ? [use.segment.start] : [])),
    ]);
    const skipped = tokenize(file).find(
      ({ kind, text, start }) => kind === 'NAME' && text === oldName && !understood.has(start),
    );
    if (!skipped) continue;
    const problem = `${spell(oldName)} at ${placeOf(file, skipped.start)} is in text with a syntax error`;
    throw new TriangleError('cannot_rename', `${problem}, so it could be missed. Correct that and index again.`);
  }
  const stays = (file: SourceFile, offset: number, why: string) =>
    `${spell(oldName)} at ${placeOf(file, offset)} ${why}, and stays as it is.`;
  const namesakes = slipsOf(model).filter(({ usage }) => usage.name?.text === oldName && usage !== element);
  return [
    ...namesakes.map(({ usage, message }) => `${stays(usage.file, usage.start, 'is no reference')} ${message}`),
    ...uses.flatMap(({ file, segment }) => (segment.target ? [] : stays(file, segment.start, 'does not resolve'))),
  ].slice(0, MAX_WARNINGS);
}

function placeOf(file: SourceFile, offset: number): string {
  return `${file.path}:${positionOf(file, offset).line}`;
}

function collision({ id, newName }: RenamePlan, reason: string): TriangleError {
  return new TriangleError(
    'name_collision',
    `${id} cannot be called ${spell(newName)}: ${reason}. Choose another name.`,
  );
}
