import type { Renames } from './renames.ts';
import { includesAll, shareCheckedBy } from './same-checks.ts';
import type { SurveyedFile } from './survey.ts';
import { ASSERTION, type Block, IMPORT, inlineTests, readTests, tokensOf } from './test-text.ts';

/** Lines that only group tests. */
const GROUPING = /^\s*(?:(?:describe|suite|context)\(.*\{|class .*[:{]|[)}\];\s]*)$/;
/** What lets a new test decide the result of others: ending the run, or changing what they share. */
const REACH = /\.only\b|\._?exit\(|TestMain|func init\(|sys\.modules|require\.cache|(?<!\.)\bsetattr\(|\.start\(\)/;
const ASSIGNED = /^\s*([\w$]+)(?=(?:\([^\n()]*\))?(?:\.[\w$]+)+ ?=(?!=))/gm;
const NOT_BOUND = /(["']).*\1|\w+[.:]+|^from \S+|\b(import|from|const|require|use|static|type|as)\b/g;

/** A test of the base, in a file that the change touches. */
export interface OldTest extends Block {
  /** The test that now has its body, or else its title. */
  heir?: Block;
  /** Its body is as it was, but for names and paths that the product's diff changes. */
  isIntact: boolean;
  /** From 0 to 1: how much of what it checked is checked still. */
  kept: number;
}

export type TestEdits = ReturnType<typeof readTestEdits>;

/** What a change does to the text of tests. In a `disturbed` file, something beside the tests may sway them. */
export function readTestEdits(files: SurveyedFile[], renames: Renames) {
  const plain = (text: string, file: string) => renames.follow(text, file, '.');
  const read = (file: SurveyedFile, text = '') => {
    const { blocks, rest } = testsIn(file, text);
    const lines = rest.replace(IMPORT, '').split('\n');
    return { file, blocks, rest: lines.flatMap((line) => (GROUPING.test(line) ? [] : plain(line.trim(), file.path))) };
  };
  const before = files.map((file) => read(file, file.before?.text));
  const after = files.map((file) => read(file, file.after?.text));
  const [old, now] = [before.flatMap(({ blocks }) => blocks), after.flatMap(({ blocks }) => blocks)];
  const bodies = new Map([...old, ...now].map((each) => [each, tokensOf(plain(each.body, each.file)).join(' ')]));
  const [heirs, unclaimed] = [new Map<Block, Block>(), new Set(now)];
  const sameBody = (a: Block, b?: Block) => b !== undefined && bodies.get(a) === bodies.get(b);
  const sameTitle = (a: Block, b: Block) => a.title === b.title || plain(a.title, '') === b.title;
  const isHome = (a: Block, b: Block) =>
    files.some(({ path, successor }) => path === a.file && successor?.path === b.file);
  for (const rules of [[sameBody, sameTitle], [sameBody], [sameTitle, isHome]]) {
    for (const block of old.filter((each) => !heirs.has(each))) {
      const heir = [...unclaimed].find((other) => rules.every((rule) => rule(block, other)));
      if (heir && unclaimed.delete(heir)) heirs.set(block, heir);
    }
  }

  const oldRest = new Set(before.flatMap(({ rest }) => rest));
  const gained = (rest: string[]) => rest.filter((line) => !oldRest.has(line));
  const edited = [...heirs].flatMap(([block, heir]) => (sameBody(block, heir) ? [] : heir));
  const written = [...unclaimed, ...edited].map(({ body, file }) => plain(body, file));
  const keptOf = shareCheckedBy([...written, ...after.flatMap(({ rest }) => gained(rest))].join('\n'));
  const oldTests = old.map((block): OldTest => {
    const isIntact = sameBody(block, heirs.get(block));
    return { ...block, heir: heirs.get(block), isIntact, kept: isIntact ? 1 : keptOf(plain(block.body, block.file)) };
  });
  // Line for line, since a table's `expected: true,` may become a line that another row has already.
  const isAmong = (side: typeof before, rest: string[]) =>
    !rest[0] || side.some((each) => `${each.rest}` === `${rest}`);
  const losers = before.filter(({ file, rest }) => !isAmong(after, rest) || !keepsImports(file, renames));
  const gainers = after.filter(({ file, blocks, rest }) => {
    const text = [...gained(rest), ...blocks.flatMap((block) => (unclaimed.has(block) ? block.text : []))].join('\n');
    const shared = tokensOf(`require global globalThis ${file.after?.text.match(IMPORT)}`);
    const reaches = REACH.test(text) || text.match(ASSIGNED)?.some((name) => shared.includes(name.trim()));
    return reaches || (!isAmong(before, rest) && blocks.some((block) => !unclaimed.has(block)));
  });
  return { oldTests, now, added: [...unclaimed], disturbed: [...losers, ...gainers].map(({ file }) => file.path) };
}

/** Whether each import of a test file is still there, or went where the product did, and no new one overrides it. */
export function keepsImports({ path, role, before, successor }: SurveyedFile, renames: Renames): boolean {
  const importsOf = (file = '', text = '') => (text.match(IMPORT) ?? []).map((line) => renames.follow(line, file, '.'));
  const [old, now] = [importsOf(path, before?.text), importsOf(successor?.path, successor?.after?.text)];
  const holds = (line: string, part: string) => includesAll(tokensOf(line), tokensOf(part));
  const bound = (line: string): string[] => line.replace(NOT_BOUND, '').match(/\w+/g) ?? [];
  const overrides = (line: string) => !bound(line)[0] || bound(line).some((name) => old.flatMap(bound).includes(name));
  const lost = old.filter((line) => !now.some((other) => holds(other, line)));
  const usurpers = now.filter((line) => overrides(line) && !old.some((other) => holds(line, other)));
  return role !== 'test' || !before || [...lost, ...usurpers].every(renames.namesMoved);
}

function testsIn({ path, role }: SurveyedFile, text: string): ReturnType<typeof readTests> {
  if (role !== 'test') return role === 'fixture' ? { blocks: [], rest: text } : readTests(path, inlineTests(text));
  const { blocks, rest } = readTests(path, text);
  const body = rest.replace(IMPORT, '').trim();
  const onlyDefines = /\.(py|go|rs|java|kt)$/.test(path) && !/\bmain\(|^(assert|for|with|if) /m.test(body);
  if (blocks.length > 0 || onlyDefines || !ASSERTION.test(body)) return { blocks, rest };
  return { blocks: [{ file: path, title: '', text: body, body, isSkipped: false }], rest: '' };
}
