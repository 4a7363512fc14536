import { tokensOf } from './code-text.ts';
import { ASSERTION } from './test-text.ts';

const VALUE = /^(-?\d|"[^"]|(true|false|null|undefined|nil|None|NaN)$)/i;
/** An exact comparison counts as a value, so that a check that becomes looser is another check. */
const EQUALITY = /\b(?!\w*OrEqual)\w*[eE]qual\w*\(|\.(toBe|is)\(|assert_eq| [!=]==? /;
/** A call, other than those that only declare a test or compare. */
const CALL = /\b(?!(it|test|to[A-Z]\w*|\w*[eE]qual\w*)\()\w+(?=\()/g;
const AFTER_RETURN = /^( {2,4}|\t)return;?$[\s\S]*?(?=^\S|$(?![\s\S]))/gm;
const IN_BRACKETS = /[([{][^()[\]{}]*[)\]}]/g;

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

/** An item that is wanted twice has to be there twice. */
export function includesAll(items: string[], wanted: string[]): boolean {
  const count = (list: string[], item: string) => list.filter((each) => each === item).length;
  return wanted.every((item) => count(items, item) >= count(wanted, item));
}

function checksIn(text: string) {
  return text
    .replace(AFTER_RETURN, '')
    .replace(IN_BRACKETS, (group) => group.replaceAll('\n', ' '))
    .split('\n')
    .map((line) => ({
      asserts: ASSERTION.test(line),
      calls: [...(line.match(CALL) ?? [])],
      values: tokensOf(line.replace(EQUALITY, ' "is" $&')).filter((token) => VALUE.test(token)),
    }))
    .filter(({ asserts, values }) => asserts || values.length > 0);
}
