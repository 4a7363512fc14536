import type { Entry } from './entries.ts';

const AFTER = '(?:after|depends on|blocked by)';
const NUMBER = String.raw`(?:(?:tasks?|steps?|items?) +)?#?\d+`;
const NUMBERS = `${NUMBER}(?:(?: *[,&+–-] *|,? and )${NUMBER})*`;
const STRESS = '[*_]{0,2}';

/** Where "after" can only be about another entry: in brackets, or on a line of its own. Each is taken out of the goal. */
const ANYWHERE = [
  String.raw` ?${STRESS}[(\[]${AFTER}(?: *: *([^)\]\n]+)| +(${NUMBERS}))[)\]]${STRESS}`,
  String.raw`\n[ \t]*(?:[-*+] +)?${STRESS}${AFTER}(?:${STRESS} *:${STRESS} *(.+)| +(${NUMBERS})\.?${STRESS}(?= *(?:\n|$)))`,
].map((source) => new RegExp(source, 'gi'));
/** The same, set off at either end of the first line. */
const IN_TITLE = [
  `^${AFTER} +(${NUMBERS})[:,] +`,
  String.raw`(?:[,;]| [-–—]{1,2}|(?<=\.)) ${AFTER} +(${NUMBERS})\.? *$`,
  `(?:[,;]| [-–—]{1,2})? ${AFTER}: *(.+)`,
].map((source) => new RegExp(source, 'i'));
/** This may also end a sentence, as in "Give up after 3", so it stays in the goal. */
const BARE_NUMBERS = new RegExp(String.raw`^.* ${AFTER} +(${NUMBERS})\.? *(?:\n|$)`, 'i');
/** This may be plain prose, as in "(after login)". It stays in the goal, and counts only if it names an entry. */
const BARE_WORDS = new RegExp(String.raw`^.*\(${AFTER} +([^)\n]+)\)`, 'i');
/** Code is not read, nor is the second half of a "Before:" and "After:". */
const NOT_READ = /(```.*?```|`[^`\n]+`|\bbefore\W*:.*?\bafter\W*:)/is;

/** What an entry says that it comes after. `maybe` need not name anything. */
export function readAfter(text: string): { goal: string; named: string[]; maybe?: string } {
  const named: string[] = [];
  const take = (_phrase: string, first?: string, second?: string) => {
    named.push(first ?? second ?? '');
    return '';
  };
  const pieces = text.split(NOT_READ);
  const masked = pieces.map((piece, index) => (index % 2 ? `\ue000${index}\ue001` : piece)).join('');
  const without = (phrases: RegExp[], part: string) =>
    phrases.reduce((left, phrase) => left.replace(phrase, take), part);
  const rest = without(ANYWHERE, masked).replace(/^.*/, (title) => without(IN_TITLE, title));
  const unmasked = (part: string) => part.replace(/\ue000(\d+)\ue001/g, (mark, index) => pieces[index] ?? mark);
  const [numbers, words] = [BARE_NUMBERS.exec(rest)?.[1], BARE_WORDS.exec(rest)?.[1]];
  return {
    goal: unmasked(rest).trim(),
    named: [...named, ...(numbers ? [numbers] : [])].map(unmasked),
    maybe: words && unmasked(words),
  };
}

/** Each name in a phrase such as "1, 3-5 and the parser", with the entries that it can stand for. */
export function meaningsOf(phrase: string, from: Entry, entries: Entry[]): { name: string; found: Entry[] }[] {
  const whole = phrase.trim().replace(/\.$/, '');
  if (/^(none|nothing|-)$/i.test(whole)) return [];
  const asOne = /\p{L}/u.test(whole) ? withName(whole, from, entries) : [];
  if (asOne.length === 1) return [{ name: whole, found: asOne }];
  return whole
    .split(/ *[,&+] *(?:and )?| and /)
    .filter(Boolean)
    .flatMap((name) => {
      const [, first, last = first] = /^(?:(?:tasks?|steps?|items?) +)?#?(\d+)(?: *[-–] *#?(\d+))?$/i.exec(name) ?? [];
      if (!first) return { name, found: withName(name, from, entries) };
      const count = Number(last) - Number(first) + 1;
      if (count < 1 || count > entries.length) return { name, found: [] };
      const numbers = Array.from({ length: count }, (_, index) => Number(first) + index);
      return numbers.map((number) => ({ name: `${number}`, found: withNumber(number, from, entries) }));
    });
}

/** The numbers that the entries go by: as written, or their places where they have none or all have the same. */
export function numbersOf(entries: Entry[]): (number | undefined)[] {
  const written = entries.map(({ number }) => number);
  return new Set(written).size > 1 ? written : entries.map((_, index) => index + 1);
}

function withNumber(number: number, from: Entry, entries: Entry[]): Entry[] {
  const numbers = numbersOf(entries);
  const found = entries.filter((_, index) => numbers[index] === number);
  // Numbers may start again under each heading.
  const near = found.filter(({ context }) => context === from.context);
  return near.length > 0 ? near : found;
}

/** The closest matches win: the whole title, then its label before a colon, then any words of it. */
function withName(name: string, from: Entry, entries: Entry[]): Entry[] {
  const wanted = paddedWords(name.replace(/^the /i, ''));
  if (/^ (previous|above)( one| task)? $/.test(wanted)) return entries.filter((_, at) => entries[at + 1] === from);
  const titleOf = ({ text }: Entry) => readAfter(text).goal.split('\n', 1)[0] ?? '';
  const tests = [
    (title: string) => paddedWords(title) === wanted,
    (title: string) => paddedWords(title.split(/:| [-–—] /, 1)[0] ?? '') === wanted,
    (title: string) => paddedWords(title.replace(/\(after .*\)/i, '')).includes(wanted),
  ];
  const others = entries.filter((entry) => entry !== from);
  return tests.map((test) => others.filter((entry) => test(titleOf(entry)))).find(({ length }) => length > 0) ?? [];
}

/** With a space at either end, so that `includes` finds whole words only. */
function paddedWords(text: string): string {
  return ` ${(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join(' ')} `;
}
