import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { withDeadline } from '../../src/base/deadline.ts';
import { PROJECT } from '../support/index.ts';

test('a deadline fires after a garbage collection', async () => {
  setFlagsFromString('--expose-gc');
  const signal = withDeadline(new AbortController().signal, 200);
  const aborted = once(signal, 'abort');
  await nextTurn();
  runInNewContext('gc')();
  await aborted;
  expect(signal.reason.name).toBe('TimeoutError');
});

test('a deadline too far for a timer does not fire at once, and gives way to its signal', async () => {
  const stop = new AbortController();
  const signal = withDeadline(stop.signal, 2 ** 40);
  await once(withDeadline(undefined, 5), 'abort');
  stop.abort('stopped');
  expect(signal.reason).toBe('stopped');
});

test('no source combines signals with a timeout that can be collected', () => {
  const combines = (text) => ['any', 'timeout'].every((name) => text.includes(`AbortSignal.${name}(`));
  const sources = readdirSync(join(PROJECT, 'src'), { recursive: true }).filter((path) => /\.tsx?$/.test(path));
  expect(sources.filter((path) => combines(readFileSync(join(PROJECT, 'src', path), 'utf8')))).toEqual([]);
});
