import { replace, type Span, type Splice } from '../../base/splice.ts';
import type { KnownStatus, PhaseStatus } from '../model.ts';
import { leadingBox } from './inline.ts';
import { type Line, shift } from './lines.ts';

/** A status as a piece of text states it. A `blank` is a place for one that holds none we know. */
export interface Sign extends Span {
  form: 'word' | 'symbol' | 'box' | 'blank';
  text: string;
  status: PhaseStatus;
  /** An empty box or an hourglass says only "not finished", which an active phase is too. */
  isVague?: boolean;
}

/** A sign at its place in a file, where it can be edited. */
export interface Mark extends Sign {
  line: number;
}

const WORDS: [PhaseStatus, string][] = [
  [
    'pending',
    'not (?:yet )?(?:started|begun|done|completed?)(?: yet)?|pending|to ?do|planned|queued|upcoming|backlog|0 ?%(?: complete| done)?|未开始|未開始|待开始',
  ],
  [
    'active',
    'in progress(?: ?\\(\\d+%\\))?|active(?: development)?|wip|started|doing|ongoing|under ?way|current|partial(?:ly (?:completed?|done))?|(?:mostly|nearly|almost) (?:completed?|done)|[1-9]\\d? ?%(?: completed?| done)?|(?:completed?|done)(?: ?\\([1-9]\\d? ?%\\)|:? [1-9]\\d? ?%|:? (\\d+) of (?!\\1\\b)\\d+(?: \\p{L}+)?)|进行中|進行中',
  ],
  ['completed', 'completed?|done|finished|locked|shipped|100 ?%(?: completed?| done)?|已完成|完成|完了'],
  ['unknown', 'blocked|deprecated|cancell?ed|deferred|on hold|paused|skipped|dropped'],
];
const SYMBOLS: [KnownStatus, string][] = [
  ['pending', '🔲⬜☐🔜⏳⚪'],
  ['active', '🚧🔄🟡🔨▶'],
  ['completed', '✅✔☑✓'],
];
const VAGUE_SYMBOLS = '⏳☐⬜🔲';
const SYMBOL = new RegExp(`[${SYMBOLS.map(([, symbols]) => symbols).join('')}]\ufe0f?`, 'gu');

/** What may follow a status word. "Complete the oven" has an object there, and "done by Friday" a deadline. */
const DEADLINE = '\\s+(?:\\d|q[1-4]\\b|(?:\\p{L}+day|tomorrow|next|(?:the )?end|eo[dwm])\\b)';
const AFTER_WORD = `(?=\\s*(?:$|[^\\p{L}\\s?-]|-\\s)|\\s+(?:on|in|at|as of|since|by(?!${DEADLINE})|until)\\b)`;
const WORD_PATTERNS = WORDS.map(([status, words]) => ({
  status,
  pattern: new RegExp(`^(?:${words.replace(/ (?!\?)/g, '[\\s_-]')})${AFTER_WORD}`, 'iu'),
}));
const SENTENCE_START =
  /^[^\p{L}\p{N}]*(?:(?:(?:this|the) )?(?:phase|work|it)(?: \S+)? (?:is|was|has been|has) )?(?:(?:now|currently|still) )?[*_]*/iu;

const VOCABULARIES: Record<KnownStatus, string>[] = [
  { pending: 'pending', active: 'active', completed: 'completed' },
  { pending: 'not started', active: 'in progress', completed: 'complete' },
  { pending: 'todo', active: 'in progress', completed: 'done' },
  { pending: 'pending', active: 'in_progress', completed: 'completed' },
];

/** The signs of a text that begins at the offset `start` of the file, on `line`. */
export function marksAt(signs: readonly Sign[], line: Line, start = line.start): Mark[] {
  return signs.map((sign) => ({ ...sign, ...shift(sign, start), line: line.number }));
}

/** The status word that begins at `start`. */
export function wordAt(text: string, start: number): Sign | undefined {
  for (const { status, pattern } of WORD_PATTERNS) {
    const [word] = pattern.exec(text.slice(start)) ?? [];
    if (word) return { form: 'word', status, text: word, start, end: start + word.length };
  }
  return undefined;
}

export function symbolsIn(text: string): Sign[] {
  return Array.from(text.matchAll(SYMBOL), ({ 0: symbol, index: start }) => {
    const bare = symbol.replace('\ufe0f', '');
    const [status = 'unknown'] = SYMBOLS.find(([, symbols]) => symbols.includes(bare)) ?? [];
    const isVague = VAGUE_SYMBOLS.includes(bare);
    return { form: 'symbol', status, text: symbol, start, end: start + symbol.length, isVague };
  });
}

export function boxSign(text: string): Sign | undefined {
  const box = leadingBox(text);
  if (!box) return undefined;
  const isEmpty = box.inside.trim() === '';
  const started = /[~/>]/.test(box.inside) ? 'active' : 'unknown';
  const status = box.ticked ? 'completed' : isEmpty ? 'pending' : started;
  return { form: 'box', status, text: box.inside, start: box.start, end: box.end, isVague: isEmpty };
}

/** The signs of a text that is there to give a status: a field's value, a table's cell, a sentence. */
export function signsOfValue(written: string): Sign[] {
  // What is struck out no longer holds. Spaces in its place keep the offsets.
  const text = written.replace(/~~[^~]+~~/g, (struck) => ' '.repeat(struck.length));
  const box = boxSign(text);
  const afterBox = box ? box.end + 1 : 0;
  const lead = afterBox + (SENTENCE_START.exec(text.slice(afterBox))?.[0].length ?? 0);
  const word = wordAt(text, lead);
  // A symbol counts before the word or straight after it. One further on speaks of something else.
  const reach = word ? word.end + (/^[\s*_]*\S{0,2}/u.exec(text.slice(word.end))?.[0].length ?? 0) : lead;
  const signs = [box, word, ...symbolsIn(text.slice(0, reach))].filter((sign) => sign !== undefined);
  return signs.length > 0 ? signs : [{ form: 'blank', status: 'unknown', text: written, start: 0, end: 0 }];
}

/** What the marks say together, and the first two that disagree. */
export function statusOf<M extends Sign>(marks: readonly M[]): { status: PhaseStatus; text?: string; clash?: [M, M] } {
  const stated = marks.filter(({ form }) => form !== 'blank');
  const lead = stated.find(({ isVague }) => !isVague) ?? stated[0];
  if (!lead) return { status: 'unknown', text: marks[0]?.text || undefined };
  const other = stated.find((mark) => !agrees(mark, lead.status));
  if (other) return { status: 'unknown', clash: lead.start < other.start ? [lead, other] : [other, lead] };
  return { status: lead.status, text: lead.status === 'unknown' ? lead.text : undefined };
}

/** Makes every mark say `status`, in the words and symbols that `peers`, the file's marks, use for it. */
export function restate(marks: readonly Mark[], status: KnownStatus, peers: readonly Mark[]): Splice[] {
  const hasStated = marks.some(({ form }) => form !== 'blank');
  return marks.flatMap((mark) => {
    if (mark.status === status) return [];
    if (mark.form === 'word') return replace(mark, wordFor(status, peers, mark));
    if (mark.form === 'symbol') return replace(mark, symbolFor(status, peers));
    if (mark.form === 'box') return replace(mark, status === 'completed' ? 'x' : ' ');
    if (hasStated && mark.text !== '') return [];
    return replace(mark, wordFor(status, peers) + (mark.text === '' ? '' : '; '));
  });
}

export function wordFor(status: KnownStatus, peers: readonly Mark[], replaced?: Mark): string {
  const words = peers.filter(({ form }) => form === 'word');
  const isPlain = ({ text }: Mark) => !/%| of |partial|mostly|nearly|almost|current|not (done|complete)/i.test(text);
  const model = replaced ?? words.findLast((mark) => mark.status === status) ?? words.at(-1);
  const written = new Set(words.map(({ text }) => text.toLowerCase()));
  const overlap = (each: object) => Object.values(each).filter((word) => written.has(word)).length;
  const vocabulary = VOCABULARIES.reduce((best, each) => (overlap(each) > overlap(best) ? each : best));
  const used = words.find((mark) => mark.status === status && isPlain(mark))?.text;
  const word = used ?? vocabulary[status];
  const letters = model?.text.replace(/[^a-z]/gi, '') ?? '';
  if (letters === '') return word;
  if (letters === letters.toUpperCase()) return word.toUpperCase();
  if (letters === letters.toLowerCase()) return word.toLowerCase();
  return used && used !== used.toUpperCase() && /^[A-Z]/.test(used)
    ? used
    : word.toLowerCase().replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
}

export function symbolFor(status: KnownStatus, peers: readonly Mark[]): string {
  const used = peers.find((mark) => mark.form === 'symbol' && mark.status === status);
  return used?.text ?? { pending: '🔲', active: '🚧', completed: '✅' }[status];
}

function agrees({ status, isVague }: Sign, wanted: PhaseStatus): boolean {
  return status === wanted || (isVague === true && wanted !== 'completed');
}
