import { git, tryGit } from '../../../system/git.ts';
import { findHooks, textOfHook } from '../hooks/find.ts';
import { type Habit, partsOf } from './subject.ts';

const READ_COMMITS = 50;
/** A shorter log says nothing about length. */
const FEW_COMMITS = 10;
const LENGTH = { least: 50, usual: 72, most: 100 };
/** Subjects that a program wrote, or that nobody writes twice. */
const NO_HABIT = /^(?:[^\t]*\[bot\]\t|[^\t]*\t(?:Revert "|(?:fixup|squash)! |(?:initial|first) commit$|v?\d[\d.]+$))/i;

/** The files in which a repository asks for Conventional Commits. */
const SETTINGS = `.commitlintrc* commitlint.config.* .cz.* .czrc package.json pyproject.toml .pre-commit-config.y*ml
  *lefthook*.* .gitlint .*/commit-msg`.split(/\s+/);
/** The tools that check them, or a pattern that lists their types. For both `git grep -E` and JavaScript. */
const CONVENTIONAL = 'commitlint|commitizen|type-enum|conventional[-_ ](pre-)?commit|feat[|].*fix|fix[|].*feat';

/** How this repository's subjects are written, as of `tip`. Our own commits are no evidence of it. */
export async function habitOf(repoPath: string, tip: string): Promise<Habit> {
  const [subjects, isDemanded] = await Promise.all([subjectsOf(repoPath, tip), demandsConventional(repoPath, tip)]);
  const parts = subjects.map(partsOf);
  const isConventional = isDemanded || isMost(parts, ({ type }) => type !== undefined);
  const typical = parts.filter(({ type }) => (type !== undefined) === isConventional);
  const isUpper = isMost(typical, ({ words }) => /^\p{Lu}/u.test(words));
  const isLower = isMost(typical, ({ words }) => /^\p{Ll}/u.test(words));
  const lengths = subjects.map(({ length }) => length).sort((a, b) => a - b);
  const long = lengths.length < FEW_COMMITS ? undefined : lengths[Math.floor(lengths.length * 0.95)];
  return {
    isConventional,
    startsIn: isUpper ? 'upper' : isLower || isConventional ? 'lower' : undefined,
    hasFullStop: isMost(typical, ({ words }) => words.endsWith('.')),
    maxLength: Math.min(Math.max(long ?? LENGTH.usual, LENGTH.least), LENGTH.most),
    examples: typical.slice(0, 5).map(({ prefix, words }) => prefix + words),
  };
}

async function subjectsOf(repoPath: string, tip: string): Promise<string[]> {
  const notOurs = ['--no-merges', '--invert-grep', '--basic-regexp', '--grep=^Dev-Triangle-Job: '];
  const format = ['--no-show-signature', '--encoding=UTF-8', '--format=%an%x09%s'];
  const log = await git(repoPath, ['log', `--max-count=${READ_COMMITS}`, ...notOurs, ...format, tip, '--']);
  const lines = log.split('\n').filter((line) => !NO_HABIT.test(line));
  return lines.map((line) => line.slice(line.indexOf('\t') + 1)).filter(Boolean);
}

async function demandsConventional(repoPath: string, tip: string): Promise<boolean> {
  const grep = ['grep', '-q', '-i', '-E', CONVENTIONAL, tip, '--', ...SETTINGS.map((glob) => `:(glob)${glob}`)];
  const [found, hooks] = await Promise.all([tryGit(repoPath, grep), findHooks(repoPath, tip)]);
  if (found.exitCode === 0) return true;
  return hooks !== undefined && new RegExp(CONVENTIONAL, 'i').test(await textOfHook(hooks, 'commit-msg'));
}

function isMost<T>(all: T[], test: (each: T) => boolean): boolean {
  return all.filter(test).length > all.length / 2;
}
