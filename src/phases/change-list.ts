import { endOfLine, insert, removeLines, replace, type Span, startOfLine } from '../base/splice.ts';
import type { PlanEditor } from './editor.ts';
import type { ListName } from './markdown/section.ts';
import { inlineLists, itemText, startList } from './phase-file.ts';
import { isForeign } from './places.ts';
import type { Phase } from './plan.ts';

const BULLET = /^([\s>]*)(\d+)?([-*+.)] +)/;

interface Item {
  file: string;
  text: string;
  whole: Span;
}

/** Makes a phase's list say `texts`. Items that stay are not rewritten, so their ticks and notes stay too. */
export async function setList(editor: PlanEditor, at: number, list: ListName, texts: readonly string[]): Promise<void> {
  const { draft } = editor;
  const items = () => placed(itemsOf(editor.phase(at), list), texts);
  // One at a time and from the end, since an item takes those nested in it along.
  for (const { file, whole, place } of items().reverse()) {
    const current = items().find((each) => each.file === file && each.whole.start === whole.start);
    if (current && place === -1) await editor.edit(file, [removeLines(draft.textOf(file), current.whole)]);
  }
  const kept = items();
  const added = texts.filter((_text, place) => !kept.some((item) => item.place === place));
  if (added.length > 0) await append(editor, at, list, added);
  for (const file of new Set(items().map((item) => item.file))) {
    const own = items().filter((item) => item.file === file);
    await editor.edit(file, reorder(draft.textOf(file), own));
  }
}

/** Each item with its place in `texts`, or -1. Equal words take a place each, in every file that repeats the list. */
function placed(items: readonly Item[], texts: readonly string[]): (Item & { place: number })[] {
  const next = new Map<string, number>();
  return items.map((item) => {
    const key = `${item.file}\n${item.text}`;
    const place = texts.indexOf(item.text, next.get(key));
    if (place !== -1) next.set(key, place + 1);
    return { ...item, place };
  });
}

async function append(editor: PlanEditor, at: number, list: ListName, added: readonly string[]) {
  const kept = itemsOf(editor.phase(at), list);
  const [last] = kept.filter(({ file }) => file === kept[0]?.file).sort((a, b) => b.whole.end - a.whole.end);
  if (last) {
    const source = editor.draft.textOf(last.file);
    const [, before = '', number, after = '- '] =
      BULLET.exec(source.slice(startOfLine(source, last.whole.start), last.whole.end)) ?? [];
    const line = (text: string, count: number) =>
      `\n${before}${number ? Number(number) + count + 1 : ''}${after}${itemText(list, text)}`;
    return editor.edit(last.file, [insert(endOfLine(source, last.whole.end), added.map(line).join(''))]);
  }
  const { entry, file: own } = editor.phase(at);
  if (!own && entry.end !== undefined && isForeign(editor.workspace, editor.plan.file)) {
    const lists = `${list === 'step' ? '**Tasks**:\n\n' : ''}${inlineLists({ [list]: added })}`;
    return editor.edit(editor.plan.file, [insert(entry.end, `\n\n${lists}`)]);
  }
  if (!own) await editor.writePhaseFiles([editor.phase(at)]);
  const { file } = editor.phase(at);
  if (file) await editor.edit(file.name, [startList(file, list, added)]);
}

/** Steps are delegated in order. The bullets stay where they are, and what is nested in an item moves with it. */
function reorder(source: string, items: readonly (Item & { place: number })[]) {
  const isNested = ({ whole }: Item) =>
    items.some((each) => each.whole.start < whole.start && each.whole.end >= whole.end);
  const slots = items
    .filter((item) => item.place !== -1 && !isNested(item))
    .map(({ whole: { start, end }, place }) => {
      const [bullet = ''] = BULLET.exec(source.slice(start, end)) ?? [];
      return { start: start + bullet.length, end, place };
    });
  return slots
    .toSorted((a, b) => a.place - b.place)
    .flatMap((moved, index) => {
      const slot = slots[index];
      return slot && slot !== moved ? replace(slot, source.slice(moved.start, moved.end).replace(/\r\n?/g, '\n')) : [];
    });
}

function itemsOf({ file, entry, artifacts }: Phase, list: ListName): Item[] {
  const steps = [file?.section, entry.work].flatMap((work) => work?.items ?? []);
  if (list !== 'artifact') return steps.filter(({ kind }) => kind === list);
  return artifacts.flatMap(({ file, pattern, whole }) => (whole ? { file, text: pattern, whole } : []));
}
