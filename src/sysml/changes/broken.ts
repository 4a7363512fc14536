import { groupBy } from '../../base/collections.ts';
import { diagnosticsOf, unresolvedDiagnostic } from '../diagnostics.ts';
import type { GraphNode } from '../graph/graph.ts';
import type { Model } from '../resolve/link.ts';
import type { Reference } from '../syntax/model.ts';
import { written } from '../syntax/names.ts';

/** The syntax errors and the references without a target that a change has brought, and its slips. */
export function newProblems(before: Model, after: Model, removed: GraphNode[]) {
  const ofText = (model: Model) => diagnosticsOf(model).filter(({ code }) => code !== 'unresolved');
  const found = added(ofText(before), ofText(after), ({ path, message }) => `${path} ${message}`);
  const references = [...added(before.unresolved, after.unresolved, keyOf), ...orphaned(before, after, removed)];
  return {
    broken: [...found.filter(({ severity }) => severity === 'error'), ...references.map(unresolvedDiagnostic)],
    slips: found.filter(({ code }) => code !== 'syntax'),
  };
}

/** Counted, so that what was wrong before is not blamed on the change, wherever it has moved in its file. */
function added<T>(before: T[], after: T[], identify: (item: T) => string): T[] {
  const excused = groupBy(before, identify);
  return after.filter((item) => excused.get(identify(item))?.pop() === undefined);
}

/** Without the library, a name that has lost its target can pass for one of the library's, as a package `Parts` does. */
function orphaned(before: Model, after: Model, removed: GraphNode[]): Reference[] {
  const resolvedBefore = new Set(before.references.filter(({ target }) => target).map(keyOf));
  const removedNames = new Set(removed.map(({ name }) => name));
  return added([...before.external.keys()], [...after.external.keys()], keyOf).filter((reference) => {
    const { segments } = reference;
    const isVouchedForByImport = segments.length === 1 && after.external.get(reference)?.includes('::');
    const isRemoved = removedNames.has(segments.find(({ target }) => !target)?.text ?? '');
    return !isVouchedForByImport && (isRemoved || resolvedBefore.has(keyOf(reference)));
  });
}

function keyOf(reference: Reference): string {
  return `${reference.owner.file.path} ${written(reference)}`;
}
