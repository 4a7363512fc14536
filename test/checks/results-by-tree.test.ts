import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testsLine } from '../../src/base/test-words.ts';
import { writeFiles } from '../support/index.ts';
import { clampFiles, fileOf, HALVES, HIGH, harmless, LOW, TESTS, withHalf } from './clamp.ts';
import { project, verify } from './projects.ts';

describe('results by tree', () => {
  test('make a change to source cost one run, and one that adds a test two', async () => {
    const { change, runs } = project(clampFiles());
    await change(harmless());
    await change(harmless(1), { jobId: 'source' });
    const adding = {
      'src/clamp.js': withHalf('value / 2'),
      [TESTS]: fileOf(LOW, HIGH.replace('lowers', 'caps'), HALVES),
    };
    const added = await change(adding, { jobId: 'adds' });
    const same = await change(adding, { jobId: 'same' });
    await change(adding, { jobId: 'again', occasion: 'again' });
    expect(['source', 'adds', 'again'].map(runs)).toEqual([['check'], ['check', 'new-tests'], ['check', 'new-tests']]);
    expect(testsLine(added.tests)).toBe('3 passed · 1 new, which fails without the change · 1 renamed');
    // It has the first run's log, as a copy of its own.
    expect(same.commands[0]?.logPath).toBe(added.commands[0]?.logPath.replace('adds', 'same'));
    expect(readFileSync(same.commands[0]?.logPath, 'utf8')).toContain('halves');
  });

  test('do not outlive a copied file, a variable or their age', async () => {
    const { box, repo, change } = project(
      verify('grep -q good .env && test "$MODE" = on && test ! -e ~/down', { copy: ['.env'], env: ['MODE'] }),
      { MODE: 'on' },
    );
    let jobs = 0;
    const outcome = async () => (await change({ a: '' }, { jobId: `job-${jobs++}` })).outcome;
    writeFiles(repo, { '.env': 'good' });
    expect(await outcome()).toBe('passed');
    writeFiles(repo, { '.env': 'bad' });
    expect(await outcome()).toBe('checks_failed');
    writeFiles(repo, { '.env': 'good' });
    box.env.MODE = 'off';
    expect(await outcome()).toBe('checks_failed');
    box.env.MODE = 'on';
    writeFiles(box.userHome, { down: '' });
    expect(await outcome()).toBe('passed');
    const folder = join(box.home, 'cache/results');
    for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
    expect(await outcome()).toBe('checks_failed');
    expect(readdirSync(folder)).toHaveLength(2);
    writeFiles(box.userHome, { down: null });
    expect(await outcome()).toBe('passed');
  });
});
