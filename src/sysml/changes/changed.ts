import { groupBy } from '../../base/collections.ts';
import type { GraphNode } from '../graph/graph.ts';
import { fingerprintOf } from './fingerprint.ts';
import { type Unit, unitIdOf, type Version } from './version.ts';

interface Change {
  node: GraphNode;
  change: 'added' | 'modified' | 'removed';
}

/** The elements whose text differs, which are all in `paths`, and then those whose meaning does. */
export function changesBetween(old: Version, current: Version, paths: ReadonlySet<string>): Change[] {
  const edits = edited(old, current, paths);
  return [...edits, ...redirected(old, current, new Set(edits.map(({ node }) => node.id)))];
}

/** Elements are matched by id, so one that only moved to another file has not changed. */
function edited(old: Version, current: Version, paths: ReadonlySet<string>): Change[] {
  const printsOf = ({ model, units }: Version) =>
    units.filter(({ node }) => paths.has(node.path)).map((unit) => ({ ...unit, print: fingerprintOf(model, unit) }));
  const [before, after] = [printsOf(old), printsOf(current)];
  const [oldById, newIds] = [groupBy(before, ({ node }) => node.id), new Set(after.map(({ node }) => node.id))];
  const changes: Change[] = [];
  for (const { node, print } of after) {
    const namesakes = oldById.get(node.id);
    if (namesakes?.some((each) => each.print === print)) continue;
    changes.push({ node, change: namesakes ? 'modified' : 'added' });
  }
  for (const { node } of before) if (!newIds.has(node.id)) changes.push({ node, change: 'removed' });
  return changes.filter(({ node, change }) => node.label !== 'Document' || change === 'modified');
}

/**
 * Elements that read as before, but in which a name now denotes something else, as after an edit to an import or an
 * alias. Where the old or the new target was itself edited, its users are found as affected by that.
 */
function redirected(old: Version, current: Version, editedIds: ReadonlySet<string>): Change[] {
  const targetsOf = ({ model }: Version, { parts }: Unit) =>
    parts.flatMap(({ references }) => references).map(({ target }) => target && unitIdOf(model, target));
  const isUnedited = (id: string | undefined) => id !== undefined && !editedIds.has(id);
  const oldById = groupBy(old.units, ({ node }) => node.id);
  return current.units.flatMap((unit): Change[] => {
    const namesakes = isUnedited(unit.node.id) ? oldById.get(unit.node.id) : undefined;
    const now = targetsOf(current, unit);
    const differs = (earlier: Unit) => {
      const then = targetsOf(old, earlier);
      const isRedirected = (id: string | undefined, at: number) => id !== now[at] && [id, now[at]].every(isUnedited);
      return then.length !== now.length || then.some(isRedirected);
    };
    return namesakes?.every(differs) ? [{ node: unit.node, change: 'modified' }] : [];
  });
}
