import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/index.ts';
import { filesIn, landingScene } from './scene.ts';

const BASE = { a: 'base a', b: 'base b', 'd/x': 'base x', 'd/e/y': 'base y', 'far/z': 'base z' };
const path = fc.constantFrom('a', 'a/n', 'b', 'd', 'd/x', 'd/n', 'd/e', 'd/e/y', 'n', 'n/n', 'far/z');

/** Clears the way to a path, and returns it. */
function clear(repoPath, name) {
  const [place, top] = [join(repoPath, name), join(repoPath, name.split('/')[0])];
  for (const folder of name.includes('/') ? [top, dirname(place)] : []) {
    if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) rmSync(folder, { force: true });
    mkdirSync(folder, { recursive: true });
  }
  rmSync(place, { recursive: true, force: true });
  return place;
}

const EDITS = {
  write: ({ repoPath }, name, text) => writeFileSync(clear(repoPath, name), text),
  link: ({ repoPath }, name) => symlinkSync(join(repoPath, 'far'), clear(repoPath, name)),
  remove: ({ repoPath }, name) => clear(repoPath, name),
};
const afterWriting = (act) => (at, name, text) => act(at, name, EDITS.write(at, name, text));
const hidden = (flag) =>
  afterWriting(({ git }, name) => git('ls-files', name) === name && git('update-index', flag, name));
const HABITS = {
  ...EDITS,
  ignore: afterWriting(({ write }, name) => write({ '.git/info/exclude': `/${name}\n` })),
  stage: afterWriting(({ git }, name) => git('update-index', '--add', '--replace', name)),
  stageOnly(at, name, text) {
    HABITS.stage(at, name, text);
    EDITS.remove(at, name);
  },
  intendToAdd: afterWriting(({ git }, name) => git('add', '--force', '--sparse', '--intent-to-add', name)),
  assumeUnchanged: hidden('--assume-unchanged'),
  skipWorktree: hidden('--skip-worktree'),
  nestRepository: ({ repoPath, write }, name, text) => clear(repoPath, name) && write({ [`${name}/.git/HEAD`]: text }),
};
const steps = (kinds, limits) => fc.array(fc.tuple(fc.constantFrom(...Object.keys(kinds)), path), limits);
const isRelated = (one, other) => `${one}/`.startsWith(`${other}/`) || `${other}/`.startsWith(`${one}/`);
const without = (object, unwanted) => Object.entries(object).filter((entry) => !unwanted(...entry));

test.skipIf(process.platform === 'win32')("whatever the change and the user's state, no work is lost", async () => {
  const box = sandbox();
  const outcomes = [];
  const landing = async (edits, habits, isCutShort) => {
    let changed;
    const change = (at) => {
      for (const [kind, name] of edits) EDITS[kind](at, name, `new ${name}`);
      changed = filesIn(at.repoPath);
    };
    const at = landingScene(box, BASE, change, `repo-${outcomes.length}`);
    const touched = Object.keys({ ...BASE, ...changed }).filter((name) => BASE[name] !== changed[name]);
    for (const [kind, name] of habits) {
      try {
        HABITS[kind](at, name, `mine ${kind}`);
      } catch (error) {
        // git refuses some of these in some states, as it would for a user.
        if (!error.status) throw error;
      }
    }
    const before = at.state();
    const { status, detail } = await at.land();
    outcomes.push(status);
    const isApart = habits.every(([, name]) => !touched.some((other) => isRelated(name.split('/')[0], other)));
    if (status !== 'LANDED') {
      expect(detail).toContain('overlap the change');
      return void expect([at.state(), isApart]).toEqual([before, false]);
    }
    if (isCutShort) {
      at.git('update-ref', 'refs/heads/main', at.parent);
      await at.settle();
    }

    const after = at.state();
    const own = without(before.files, (name, text) => [BASE[name], changed[name]].includes(text));
    expect(after.files).toMatchObject(Object.fromEntries(own));
    const others = ({ index, files }) => [
      index.split('\n').filter((line) => line && !touched.includes(line.split('\t')[1])),
      without(files, (name) => touched.includes(name)),
    ];
    expect(others(after)).toEqual(others(before));
    expect(existsSync(join(at.repoPath, '.git/index.lock'))).toBe(false);
    if (!isCutShort) {
      const staged = at.git('diff-index', '--cached', '--name-only', at.commit).split('\n');
      expect([after.tip, staged.filter((name) => touched.includes(name))]).toEqual([at.commit, []]);
    }
    const expected = isCutShort ? BASE : changed;
    if (isApart) expect(touched.map((name) => after.files[name])).toEqual(touched.map((name) => expected[name]));
  };
  const cases = [steps(EDITS, { minLength: 1, maxLength: 3 }), steps(HABITS, { maxLength: 3 }), fc.boolean()];
  await fc.assert(fc.asyncProperty(...cases, landing), { seed: 12, numRuns: Number(process.env.LANDING_RUNS ?? 30) });
  expect(new Set(outcomes)).toEqual(new Set(['LANDED', 'NEEDS_REVIEW']));
});
