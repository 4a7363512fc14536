import { isCode } from './file-kinds.ts';
import type { Renames } from './renames.ts';
import type { SurveyedFile } from './survey.ts';
import { ASSERTION, type Block, IMPORT, inlineTests, readTests, tokensOf } from './test-text.ts';

/** Lines that only group tests. */
const GROUPING = /^\s*(?:(?:describe|suite|context)\(.*\{|class .*[:{]|[)}\];\s]*)$/;
/** What lets new tests decide the result of others: ending the run, or changing shared code or files. */
const REACH =
  /\.only\b|\b_?exit\b|TestMain|^func init\(|load_tests|pytest_|sys\.modules|require\.cache|\bsetattr\(|\.start\(\)|Object\.(?:assign|define)|\bmock\.method|\bstub\(|^\s*(?!self\.|this\.)[\w$]+(?:\([^\n()]*\))?(?:\.[\w$]+)+ ?=(?!=)|write_?(?:File|text)|unlink|rmSync/m;

/** A test of the base, in a file that the change touches. */
export interface OldTest extends Block {
  /** The test that now has its body, or else its title. */
  heir?: Block;
  /** Its body is as it was, but for names and paths that the product's diff changes. */
  isIntact: boolean;
  /** What it checked is checked by tests that the change writes. */
  isStillChecked: boolean;
}

export type TestEdits = ReturnType<typeof readTestEdits>;

/** What a change does to the text of tests. `unsettled` are the files for which that takes a run to tell. */
export function readTestEdits(files: SurveyedFile[], renames: Renames) {
  const side = (name: 'before' | 'after') => files.map((file) => ({ file, ...testsIn(file, file[name]?.text ?? '') }));
  const [before, after] = [side('before'), side('after')];
  const plain = (text: string, file: string) => tokensOf(renames.follow(text, file, '.')).join(' ');
  const bodyOf = ({ text, title, file }: Block) => plain(text.replace(title, ''), file);
  const unclaimed = new Map(after.flatMap(({ blocks }) => blocks).map((block) => [block, bodyOf(block)]));
  const old = before.flatMap(({ blocks }) => blocks).map((block) => ({ block, body: bodyOf(block) }));
  const heirs = new Map<Block, Block>();
  for (const by of ['both', 'body', 'title']) {
    for (const { block, body } of old.filter((each) => !heirs.has(each.block))) {
      const title = renames.follow(block.title, block.file);
      const home = files.find(({ path }) => path === block.file)?.successor?.path;
      const fits = ([other, itsBody]: [Block, string]) =>
        (by === 'title' ? other.file === home : itsBody === body) &&
        (by === 'body' || [title, block.title].includes(other.title));
      const [heir] = [...unclaimed].find(fits) ?? [];
      if (heir && unclaimed.delete(heir)) heirs.set(block, heir);
    }
  }
  const restOf = ({ file, rest }: (typeof before)[number]) =>
    rest
      .replace(IMPORT, '')
      .split('\n')
      .flatMap((line) => (GROUPING.test(line) ? [] : renames.follow(line.trim(), file.path, '.')));
  const [oldRest, newRest] = [new Set(before.flatMap(restOf)), new Set(after.flatMap(restOf))];
  const edited = old.flatMap(({ block, body }) =>
    [heirs.get(block) ?? []].flat().filter((heir) => bodyOf(heir) !== body),
  );
  const added = [...unclaimed.keys()];
  const written = [
    ...[...added, ...edited].map(({ text, file }) => renames.follow(text, file, '.')),
    ...[...newRest].filter((line) => !oldRest.has(line)),
  ];
  const isChecked = checkedBy(written.join('\n'));
  const oldTests = old.map(({ block }): OldTest => {
    const heir = heirs.get(block);
    const isIntact = heir !== undefined && !edited.includes(heir);
    const text = renames.follow(block.text.replace(block.title, ''), block.file, '.');
    return { ...block, heir, isIntact, isStillChecked: isIntact || isChecked(text) };
  });

  const disturbed = [
    ...before.filter((each) => restOf(each).some((line) => !newRest.has(line)) || !keepsImports(each.file, renames)),
    ...after.filter((each) => {
      const gained = restOf(each).filter((line) => !oldRest.has(line));
      const fresh = each.blocks.filter((block) => added.includes(block)).map(({ text }) => text);
      return (gained.length > 0 && fresh.length < each.blocks.length) || REACH.test([...gained, ...fresh].join('\n'));
    }),
  ].map(({ file }) => file.path);
  const unsettled = new Set([...disturbed, ...oldTests.filter(({ isIntact }) => !isIntact).map(({ file }) => file)]);
  return { oldTests, added, now: after.flatMap(({ blocks }) => blocks), disturbed, unsettled };
}

/** Whether each import of a test file is still there, or went where the product did. */
export function keepsImports(
  { path, role, before, successor }: SurveyedFile,
  { follow, namesMoved }: Renames,
): boolean {
  const importsOf = (file = '', text = '') => (text.match(IMPORT) ?? []).map((line) => follow(line, file, '.'));
  const now = importsOf(successor?.path, successor?.after?.text).map(tokensOf);
  const isKept = (line: string) => now.some((tokens) => tokensOf(line).every((token) => tokens.includes(token)));
  return role !== 'test' || importsOf(path, before?.text).every((line) => isKept(line) || namesMoved(line));
}

function testsIn({ path, role }: SurveyedFile, text: string): ReturnType<typeof readTests> {
  const found = readTests(path, role === 'test' ? text : role === 'source' ? inlineTests(text) : '');
  if (role === 'fixture' && isCode(path)) return { blocks: [], rest: text };
  if (role !== 'test' || found.blocks.length > 0 || !ASSERTION.test(found.rest.replace(IMPORT, ''))) return found;
  return { blocks: [{ file: path, title: '', text: found.rest.trim(), isSkipped: false }], rest: '' };
}

/**
 * Whether each line of a test that asserts, or gives values, is in `written`: as one line, or as a row of a table
 * together with a line that uses such rows.
 */
function checkedBy(written: string): (test: string) => boolean {
  const linesOf = (text: string) =>
    text
      .replace(/^( {2,4}|\t)return;?$[\s\S]*?(?=^\S|$(?![\s\S]))/gm, '')
      .replace(/[([{][^()[\]{}]*[)\]}]/g, (group) => group.replaceAll('\n', ' '))
      .split('\n')
      .map((line) => ({
        line,
        values: tokensOf(line.replace(EQUALITY, ' "is" $&')).filter((token) => VALUE.test(token)),
      }));
  const [lines, words] = [linesOf(written), new Set(tokensOf(written))];
  const holds = (wanted: string[], values: string[]) =>
    wanted.every((value) => count(values, value) >= count(wanted, value));
  const rows = lines.filter(({ line }) => !ASSERTION.test(line));
  const isFound = (wanted: string[], calls: string[]) =>
    lines.some(({ line, values }) => {
      if (holds(wanted, values)) return true;
      return calls.some((call) => line.includes(call)) && rows.some((row) => holds(wanted, [...values, ...row.values]));
    });
  return (test) =>
    linesOf(test).every(({ line, values }) => {
      const calls = (line.match(/[\w$]+(?=\()/g) ?? []).filter(
        (call) => !/^(it|test|to[A-Z].*|.*[eE]qual.*)$/.test(call),
      );
      if (values.length === 0 && !ASSERTION.test(line)) return true;
      return written !== '' && calls.every((call) => words.has(call)) && isFound(values, calls);
    });
}

/** Counts as a value, so that a comparison cannot give way to a looser one unseen. */
const EQUALITY = /(?<!Or)[eE]qual\w*\(|\.(toBe|is)\(|assert_eq| [!=]==? /;
const VALUE = /^(-?\d|"[^"]|(true|false|null|undefined|nil|None|NaN)$)/i;
const count = (items: string[], item: string) => items.filter((each) => each === item).length;
