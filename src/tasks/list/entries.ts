import type { Block } from './blocks.ts';

const BOX = /^(?:\[([ xX✓✔]?)\](?!\()|(☐)|[☑☒✅]\ufe0f?)\s*/u;
const NUMBERED = /^(?:(?:task|step) +#?(\d+)\b[.:)]?|(\d+)[.:)](?=\s))\s*(?:[-–—] )?/i;
const IS_DONE = /^~~(?:(?!~~).)*~~[.\s]*$|[([]done[)\]]$/i;
const DONE_HEADING = /^\W*(done|completed?|finished)\W*$/i;
const NOTES_HEADING = /^\W*(notes?|context|background|conventions|rules)\W*$/i;

/** One thing to do, as its list gives it. */
export interface Entry {
  text: string;
  line: number;
  /** As it was written, if it was. */
  number?: number;
  isDone: boolean;
  /** The headings above it, and the text that they have for all of their entries. */
  context: string[];
}

type Surroundings = Pick<Entry, 'isDone' | 'context'>;

interface Section {
  heading: Block;
  body: Block[];
}

/** The entries of a list in their order. A heading is one if it has text of its own, and otherwise groups them. */
export function entriesOf(blocks: Block[]): Entry[] {
  const [first, ...rest] = blocks;
  const hasTitle = first?.depth && rest.every(({ depth = Number.POSITIVE_INFINITY }) => depth > (first.depth ?? 0));
  const isTitled = hasTitle && rest.some(({ kind }) => kind !== 'prose');
  const context = isTitled ? [first.text] : [];
  return entriesIn(isTitled ? rest : blocks, { isDone: false, context }).filter(({ text }) => text !== '');
}

function entriesIn(blocks: Block[], outer: Surroundings): Entry[] {
  const { lead, sections } = splitAtHeadings(blocks);
  const notes = sections.filter(({ heading }) => NOTES_HEADING.test(heading.text));
  const others = sections.filter((section) => !notes.includes(section));
  const { items, prose } = withDetails(lead);
  const here = { ...outer, context: [...outer.context, ...prose, ...notes.map(({ body }) => markdownOf(body))] };
  const areGoals = areHeadingsGoals(others.filter(({ heading }) => !DONE_HEADING.test(heading.text)));

  const below = others.flatMap(({ heading, body }) => {
    if (DONE_HEADING.test(heading.text)) return entriesIn(body, { ...here, isDone: true });
    if (areGoals) return entryOf({ ...heading, text: `${heading.text}\n\n${markdownOf(body)}` }, here);
    return entriesIn(body, { ...here, context: [...here.context, `Listed under: ${heading.text}`] });
  });
  return [...items.map((item) => entryOf(item, here)), ...below];
}

function splitAtHeadings(blocks: Block[]): { lead: Block[]; sections: Section[] } {
  const lead: Block[] = [];
  const sections: Section[] = [];
  for (const block of blocks) {
    const open = sections.at(-1);
    if (block.depth && block.depth <= (open?.heading.depth ?? block.depth)) sections.push({ heading: block, body: [] });
    else (open?.body ?? lead).push(block);
  }
  return { lead, sections };
}

/** Headings of one level are all goals or all groups. */
function areHeadingsGoals(sections: Section[]): boolean {
  if (sections.some(({ heading }) => NUMBERED.test(heading.text) || BOX.test(heading.text))) return true;
  const filled = sections.map(({ body }) => body).filter((body) => body.length > 0);
  const isText = (block?: Block) => block?.kind === 'prose';
  return filled.some((body) => body.every(isText)) || filled.every((body) => isText(body[0]));
}

/** Text between two items is about the one above it, unless it introduces the next. Any other is about them all. */
function withDetails(blocks: Block[]): { items: Block[]; prose: string[] } {
  const lastItem = blocks.findLastIndex(({ kind }) => kind === 'item');
  const items: Block[] = [];
  const prose: string[] = [];
  for (const [index, block] of blocks.entries()) {
    const above = items.at(-1);
    const introduces = /:\W*$/.test(block.text) && blocks[index + 1]?.kind === 'item';
    const isCode = /^(```|~~~)/.test(block.text);
    if (block.kind === 'item') items.push({ ...block });
    else if (above && (isCode || (index < lastItem && !introduces))) above.text += `\n\n${block.text}`;
    else prose.push(block.text);
  }
  return { items, prose };
}

function entryOf({ text, line, number }: Block, { isDone, context }: Surroundings): Entry {
  const [, named, counted] = NUMBERED.exec(text.replace(BOX, '')) ?? [];
  const box = BOX.exec(text) ?? BOX.exec(text.replace(NUMBERED, ''));
  const bare = text.replace(BOX, '').replace(NUMBERED, '').replace(BOX, '').trim();
  const isTicked = box !== null && !box[2] && box[1]?.trim() !== '';
  return {
    text: bare || (named ? text : ''),
    line,
    number: number ?? (Number(named ?? counted) || undefined),
    isDone: isDone || isTicked || IS_DONE.test(bare.split('\n', 1)[0] ?? ''),
    context,
  };
}

function markdownOf(blocks: Block[]): string {
  const written = blocks.map(({ kind, text, depth = 0, number }, index) => {
    const gap = kind === 'item' && blocks[index - 1]?.kind === 'item' ? '\n' : '\n\n';
    if (kind !== 'item') return gap + (depth > 0 ? `${'#'.repeat(depth)} ${text}` : text);
    const marker = number === undefined ? '- ' : `${number}. `;
    return gap + marker + text.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`);
  });
  return written.join('').trim();
}
