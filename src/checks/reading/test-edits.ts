import { takeFirst } from '../take-first.ts';
import { essenceOf, IMPORT, withoutComments } from './code-text.ts';
import type { Renames } from './renames.ts';
import { shareCheckedBy } from './same-checks.ts';
import { keepsSurroundings, reachesOut } from './surroundings.ts';
import type { SurveyedFile } from './survey.ts';
import { ASSERTION, type Block, findTests, inlineTests } from './test-text.ts';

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

/** What a change does to the text of tests. In a `disturbed` file, something beside a test's body may sway it. */
export function readTestEdits(files: SurveyedFile[], renames: Renames) {
  const plain = (text: string, path: string) => renames.follow(text, path, '.');
  const read = (file: SurveyedFile, text = '') => {
    const { code, tests } = testsIn(file, text);
    return { file, tests, lines: plain(code, file.path).match(/\S.*/g) ?? [] };
  };
  const before = files.map((file) => read(file, file.before?.text));
  const after = files.map((file) => read(file, file.after?.text));
  const [old, now] = [before.flatMap(({ tests }) => tests), after.flatMap(({ tests }) => tests)];

  const bodies = new Map([...old, ...now].map((each) => [each, essenceOf(each.file, plain(each.body, each.file))]));
  const sameBody = (a: Block, b: Block) => bodies.get(a) === bodies.get(b);
  const sameTitle = (a: Block, b: Block) => a.title === b.title || plain(a.title, '') === b.title;
  const sameFile = (a: Block, b: Block) => files.find(({ path }) => path === a.file)?.successor?.path === b.file;
  const [heirs, added] = [new Map<Block, Block>(), new Set(now)];
  for (const likenesses of [[sameBody, sameTitle], [sameBody], [sameTitle, sameFile]]) {
    for (const test of old.filter((each) => !heirs.has(each))) {
      const heir = takeFirst(added, (other) => likenesses.every((isAlike) => isAlike(test, other)));
      if (heir) heirs.set(test, heir);
    }
  }

  const oldLines = new Set(before.flatMap(({ lines }) => lines));
  const oldBodies = new Set(old.map((test) => bodies.get(test)));
  const written = after.map(({ file, tests, lines }) => {
    const rewritten = tests.flatMap((test) => (oldBodies.has(bodies.get(test)) ? [] : plain(test.body, file.path)));
    return { file, text: [...rewritten, ...lines.filter((line) => !oldLines.has(line))].join('\n') };
  });
  const keptOf = shareCheckedBy(written.map(({ text }) => text).join('\n'));
  const accounted = before.map(({ file, tests }) => {
    const own = tests.map((test): OldTest => {
      const heir = heirs.get(test);
      const isIntact = heir !== undefined && sameBody(test, heir);
      return { ...test, heir, isIntact, kept: isIntact ? 1 : keptOf(plain(test.body, test.file)) };
    });
    const homes = new Set(own.map(({ heir }) => heir?.file));
    return {
      file,
      own,
      isSwayed: files.some((to) => homes.has(to.path) && !keepsSurroundings(own, file, to, renames)),
    };
  });
  const swayed = accounted.filter(({ isSwayed }) => isSwayed);
  const disturbed = [...swayed, ...written.filter(({ file, text }) => reachesOut(text, file))].map(
    ({ file }) => file.path,
  );
  return { oldTests: accounted.flatMap(({ own }) => own), now, added: [...added], disturbed };
}

function testsIn({ path, role }: SurveyedFile, text: string): { code: string; tests: Block[] } {
  const code = withoutComments(path, role === 'test' || role === 'fixture' ? text : inlineTests(text));
  const tests = role === 'fixture' ? [] : findTests(path, code);
  const body = code.replace(IMPORT, '').trim();
  // A script that asserts as it goes is one test. A file of helpers that only defines functions is none.
  const onlyDefines = /\.(py|go|rs|java|kt)$/.test(path) && !/\bmain\(|^(assert|for|with|if) /m.test(body);
  const isScript = role === 'test' && tests.length === 0 && !onlyDefines && ASSERTION.test(body);
  return { code, tests: isScript ? [{ file: path, title: '', text: body, body, setUp: [], isSkipped: false }] : tests };
}
