import { basename } from 'node:path';
import type { Comparison } from '../changes/compare.ts';
import type { GraphNode } from '../graph/graph.ts';
import { stepsOf } from '../graph/symbols.ts';
import { type Box, type Link, picture } from './diagram.ts';

/** What changed, what depends on it to a depth, and at any depth the requirements. A dotted link skips steps. */
export function drawChange({ changed, reached, requirements, lost, broken }: Comparison, maxDepth: number): string {
  // By id, since the nodes are of two versions.
  const boxes = new Map<string, Box>();
  const boxOf = ({ id, name, label }: GraphNode, note?: string, mark?: Box['mark']) => {
    const box = boxes.get(id) ?? { title: label === 'Document' ? name : stepsOf(id).slice(-2).join('::') };
    boxes.set(id, note ? Object.assign(box, { title: `${box.title} (${note})`, mark }) : box);
    return box;
  };
  for (const { node, change } of changed) boxOf(node, change, 'changed');
  const losses = lost.flatMap(({ node, gap, formerly }) => {
    const to = boxOf(node, `now ${gap}`, 'gap');
    return formerly.map((each): Link => ({ from: boxOf(each), to, arrow: '-.->', label: 'lost' }));
  });
  for (const node of requirements) boxOf(node);

  const links = [...losses];
  for (const hit of reached) {
    if (hit.depth > maxDepth && !boxes.has(hit.node.id)) continue;
    let cause = hit.previous;
    while (cause && !boxes.has(cause.node.id)) cause = cause.previous;
    const to = boxOf(hit.node);
    const from = cause && boxOf(cause.node);
    if (!from || losses.some((link) => link.from === from && link.to === to)) continue;
    links.push({ from, to, arrow: cause === hit.previous ? '-->' : '-.->', label: '' });
  }
  const problems = broken.map(
    ({ path, line, message }): Box => ({ title: `${basename(path)}:${line}: ${message}`, mark: 'unresolved' }),
  );
  const all = [...boxes.values(), ...problems];
  return picture(all.length > 0 ? all : [{ title: 'No element has changed' }], links);
}
