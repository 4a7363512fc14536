import { ASSERTION, tokensOf } from './test-text.ts';

const VALUE = /^(-?\d|"[^"]|(true|false|null|undefined|nil|None|NaN)$)/i;
/** Counts as a value, so that a comparison cannot give way to a looser one unseen. */
const EQUALITY = /\b(?!\w*OrEqual)\w*[eE]qual\w*\(|\.(toBe|is)\(|assert_eq| [!=]==? /;

/**
 * Tells what share of a test's checks are in `written`. A check is a line that asserts or gives values. It is there if
 * one line has all its values, or a row of a table does together with a line that makes the same call.
 */
export function shareCheckedBy(written: string): (body: string) => number {
  const [lines, words] = [checksIn(written), new Set(tokensOf(written))];
  const rows = [[], ...lines.filter(({ asserts }) => !asserts).map(({ values }) => values)];
  const isFound = ({ calls, values: wanted }: (typeof lines)[number]) =>
    calls.every((call) => words.has(call)) &&
    lines.some(({ values, calls: made }) =>
      (made.some((call) => calls.includes(call)) ? rows : [[]]).some((row) => includesAll([...values, ...row], wanted)),
    );
  return (body) => checksIn(body).filter(isFound).length / (checksIn(body).length || 1);
}

/** Each as often as it is wanted. */
export function includesAll(items: string[], wanted: string[]): boolean {
  const count = (list: string[], item: string) => list.filter((each) => each === item).length;
  return wanted.every((item) => count(items, item) >= count(wanted, item));
}

function checksIn(text: string) {
  return text
    .replace(/^( {2,4}|\t)return;?$[\s\S]*?(?=^\S|$(?![\s\S]))/gm, '')
    .replace(/[([{][^()[\]{}]*[)\]}]/g, (group) => group.replaceAll('\n', ' '))
    .split('\n')
    .map((line) => ({
      asserts: ASSERTION.test(line),
      calls: line.match(/\b(?!(it|test|to[A-Z]\w*|\w*[eE]qual\w*)\()\w+(?=\()/g) ?? ([] as string[]),
      values: tokensOf(line.replace(EQUALITY, ' "is" $&')).filter((token) => VALUE.test(token)),
    }))
    .filter(({ asserts, values }) => asserts || values.length > 0);
}
