import { groupBy, unique } from '../../base/collections.ts';
import { clip, oneLine, plural } from '../../base/text.ts';
import type { GraphNode } from '../graph/graph.ts';

/** Of boxes, and of links. Mermaid draws 500 links at most, and far fewer can be read. */
export const MAX_SHOWN = 60;

/** By an edge's notation and not its type, which takes in those with an unresolved end. */
export const TRACE_LABELS: Record<string, string> = {
  satisfy: 'satisfies',
  verify: 'verifies',
  derivation: 'derived from',
};

const STYLES = {
  unresolved: 'stroke:#d33,stroke-width:2px,stroke-dasharray:4',
  gap: 'stroke:#d33,stroke-width:2px',
  changed: 'stroke:#d90,stroke-width:2px',
};

export interface Box {
  title: string;
  mark?: keyof typeof STYLES;
  inside?: Box;
}

export interface Link {
  from: Box;
  to: Box;
  arrow: '---' | '-->' | '-.-' | '-.->';
  label: string;
}

/** `name : Type`. Where either does not resolve, the words say so as well as the colour. */
export function boxOf(node: GraphNode): Box {
  if (node.isUnresolved) return { title: `${node.id.slice(1)} (unresolved)`, mark: 'unresolved' };
  const name = node.name || node.label;
  const generals = node.outgoing.filter(({ via }) => /typing|specialization|subsetting|redefinition/i.test(via));
  const missing = generals.find(({ to }) => to.isUnresolved)?.to;
  if (missing) return { title: `${name} : ${boxOf(missing).title}`, mark: 'unresolved' };
  const [type] = node.targets('TYPES');
  return { title: type ? `${name} : ${type.name}` : name };
}

/** As much as can be read, and a box that counts the rest. What is unresolved is the last to go. */
export function picture(boxes: readonly Box[], links: readonly Link[]): string {
  const all = withEnds(boxes, links);
  const isUnresolved = ({ mark }: Box) => mark === 'unresolved';
  const broken = links.filter(({ from, to }) => isUnresolved(from) || isUnresolved(to));
  const urgent = [...withEnds([], broken), ...boxes.filter(isUnresolved)];
  const kept = new Set<Box>();
  for (const box of [...boxes.slice(0, 1), ...urgent, ...all]) {
    if (kept.size < MAX_SHOWN) for (let each: Box | undefined = box; each; each = each.inside) kept.add(each);
  }
  const drawable = unique([...broken, ...links]).filter(({ from, to }) => kept.has(from) && kept.has(to));
  const drawn = drawable.slice(0, MAX_SHOWN);
  const rest = `Not shown: ${plural(all.length - kept.size, 'element')} and ${plural(links.length - drawn.length, 'link')}`;
  const isCut = kept.size < all.length || drawn.length < links.length;
  return flowchart([...all.filter((box) => kept.has(box)), ...(isCut ? [{ title: rest }] : [])], drawn).join('\n');
}

export function flowchart(boxes: readonly Box[], links: readonly Link[]): string[] {
  const all = withEnds(boxes, links);
  const idOf = (box: Box) => `n${all.indexOf(box)}`;
  const contents = groupBy(all, ({ inside }) => inside);
  const linesIn = (outer: Box | undefined): string[] =>
    (contents.get(outer) ?? [])
      .flatMap((box) => {
        const shape = `${idOf(box)}[${quoted(box.title)}]`;
        return contents.has(box) ? [`subgraph ${shape}`, ...linesIn(box), 'end'] : [shape];
      })
      .map((line) => `  ${line}`);
  return [
    'flowchart LR',
    ...linesIn(undefined),
    ...links.map(
      ({ from, to, arrow, label }) => `  ${idOf(from)} ${arrow}${label && `|${quoted(label)}|`} ${idOf(to)}`,
    ),
    ...[...groupBy(all, ({ mark }) => mark)].flatMap(([mark, marked]) =>
      mark ? [`  classDef ${mark} ${STYLES[mark]}`, `  class ${marked.map(idOf)} ${mark}`] : [],
    ),
  ];
}

function withEnds(boxes: readonly Box[], links: readonly Link[]): Box[] {
  return unique([...boxes, ...links.flatMap(({ from, to }) => [from, to])]);
}

/** Mermaid finds its keywords inside quotes too, and reads a label as Markdown, with its emphasis and lists. */
const ACTIVE =
  /[^\p{L}\p{N} _.:→=~,+()-]|(?<=direction) (?=[A-Z]{2})|(?<=style.*|classDef.*|\bfa\w?):|(?<![\p{L}\p{N}])_|^[+~-]|(?<=^\d+)[.)]/gu;

/** Whatever Mermaid or HTML could act on is written as an entity. */
function quoted(text: string): string {
  return `"${clip(oneLine(text), 120).replace(ACTIVE, (mark) => `#${mark.codePointAt(0)};`) || ' '}"`;
}
