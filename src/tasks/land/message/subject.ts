import { clip } from '../../../base/text.ts';

const TYPED = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\([^)]*\))?!?: +/i;
/** As in "net/http: " and "[parser] ". */
const AREA = /^(?:[\w./-]+(?:\([^)]*\))?!?: +|\[[^\]]+\] +)/;
/** A word whose case is not part of a name, as it is in "README", "parseDate" and "sum.js". */
const PLAIN_WORD = /^\p{L}\p{Ll}*(?=[ ,]|$)/u;
const SENTENCE_END =
  /(?<!\b(?:e\.g|i\.e|etc|vs))[.!?](?: |$)|[。！？]|; | [-–—]+ | \(| \[| <!--|, (?:because|since) | because /;
const CLAUSE_START = /,? (?:and|but|so|when|if|which|that|by|with|without|for|to|in|instead) |, /g;

const TYPE_OF_PATHS: [string, RegExp][] = [
  ['ci', /^\.(github\/workflows|circleci)\/|^\.gitlab-ci\.yml$/],
  ['docs', /^docs?\/|\.(mdx?|rst|adoc)$/i],
  ['test', /(^|\/)(tests?|__tests__|spec)\/|[._](test|spec)\.\w+$|(^|\/)test_\w+\.py$/],
];
const TYPE_OF_WORDS: [string, RegExp][] = [
  ['revert', /^(revert|undo)\b/i],
  ['fix', /^(fix|correct|repair|mend|resolve|stop|prevent|avoid|handle)|\b(bug|crash(es)?|regression)\b/i],
  ['refactor', /^(refactor|rename|move|extract|simplify|split|inline|clean|tidy)\b/i],
  ['perf', /^(speed up|optimi[sz]e)\b|\bfaster\b/i],
  ['chore', /^(bump|upgrade|pin|remove|delete|drop)\b/i],
];

/** How a repository's subjects are written. */
export interface Habit {
  isConventional: boolean;
  /** The case of the first word, after any prefix. */
  startsIn?: 'upper' | 'lower';
  hasFullStop: boolean;
  maxLength: number;
  examples: string[];
}

/** `type` is set where the prefix is that of Conventional Commits. */
export function partsOf(subject: string): { prefix: string; type?: string; words: string } {
  const [prefix = '', type] = TYPED.exec(subject) ?? AREA.exec(subject) ?? [];
  return { prefix, type, words: subject.slice(prefix.length) };
}

/** What a line asks for, without the reasons and asides that follow. */
export function leadOf(line: string): string {
  const { prefix, words } = partsOf(line.replace(/^(?:#{1,6}|[-*+]) +/, '').replace(/\*\*(.+?)\*\*/g, '$1'));
  return prefix + (words.split(SENTENCE_END, 1)[0]?.replace(/:$/, '') || words);
}

interface Source {
  /** Those of the change. */
  paths: readonly string[];
  /** Whether it was written to be a subject, by someone who knew the habit. */
  isProposed: boolean;
}

/** A subject as the repository would write it. */
export function fitSubject(subject: string, habit: Habit, source: Source): string {
  // git's own wording, which tools know and commitlint lets through.
  if (subject.startsWith('Revert "')) return subject;
  const parts = partsOf(subject);
  const prefix = prefixFor(parts, habit, source);
  const stop = habit.hasFullStop ? '.' : '';
  const words = parts.words.replace(/(?<!\.)\.$/, '').replace(PLAIN_WORD, (word) => inCase(word, habit));
  return prefix + shortened(words, Math.max(habit.maxLength - prefix.length - stop.length, 20)) + stop;
}

function prefixFor({ prefix, type, words }: ReturnType<typeof partsOf>, habit: Habit, { paths, isProposed }: Source) {
  if (!habit.isConventional) {
    const usesPrefixes = habit.examples.some((example) => partsOf(example).prefix !== '');
    return type && !usesPrefixes ? '' : prefix;
  }
  if (type) return type.toLowerCase() + prefix.slice(type.length);
  // A repository may have types of its own, such as "deps".
  if (/^[a-z]+(\(.*\))?!?: /.test(prefix) && isProposed) return prefix;
  const scope = prefix.replace(/[[\]:!]/g, '').trim();
  return `${typeFor(words, paths)}${scope && `(${scope.toLowerCase()})`}: `;
}

function typeFor(words: string, paths: readonly string[]): string {
  const byPaths = TYPE_OF_PATHS.find(([, kind]) => paths.length > 0 && paths.every((path) => kind.test(path)));
  return (byPaths ?? TYPE_OF_WORDS.find(([, start]) => start.test(words)))?.[0] ?? 'feat';
}

function inCase(word: string, { startsIn }: Habit): string {
  if (!startsIn) return word;
  return startsIn === 'lower' ? word.toLowerCase() : word.replace(/^./u, (letter) => letter.toUpperCase());
}

/** Ends before a clause where one starts late enough, since what is left then still reads as a sentence. */
function shortened(words: string, room: number): string {
  if (words.length <= room) return words;
  const clause = [...words.matchAll(CLAUSE_START)].findLast(({ index }) => index <= room && index >= room / 3);
  return clause ? words.slice(0, clause.index) : clip(words, room).replace(/ \S*…$/, '…');
}
