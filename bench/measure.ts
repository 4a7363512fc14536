import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSandbox } from '../test/support/sandbox.ts';

export function percentile(samples, fraction) {
  const sorted = [...samples].sort((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(sorted.length * fraction) - 1)];
}

export const median = (samples) => percentile(samples, 0.5);

/** Milliseconds that `action` takes. */
export async function time(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The median of each measurement over `rounds`. They take turns, so that a noisy moment hits all alike. */
export async function medians(rounds, ...measurements) {
  const samples = measurements.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measurements.entries()) samples[index].push(await measure(round));
  }
  return samples.map(median);
}

/** A row of the report: `value` has to be at most `limit`. */
export function atMost(name, value, limit, unit, detail = '') {
  const shown = `${Number(value.toFixed(2))}${unit}`;
  return { name, result: detail ? `${shown} (${detail})` : shown, target: `≤ ${limit}${unit}`, met: value <= limit };
}

/** A row that has no target. */
export function figure(name, value, unit = '') {
  return { name, result: `${Number(value.toPrecision(3))}${unit}`, target: '', met: true };
}

/** A row that compares two measurements. */
export function ratio(name, measured, baseline, limit, unit = ' ms') {
  return atMost(name, measured / baseline, limit, '×', `${measured.toFixed(1)} against ${baseline.toFixed(1)}${unit}`);
}

/** Runs `action` with a sandbox, and disposes of it. */
export async function inSandbox(action, env = {}) {
  const box = createSandbox(env);
  try {
    return await action(box);
  } finally {
    await box.dispose();
  }
}

/** Resolves with the first truthy result of `condition`. */
export async function until(condition) {
  for (;;) {
    const result = await condition();
    if (result) return result;
    await sleep(10);
  }
}

/** The most resident memory that a process has had, in MiB. Where the system keeps no peak, what it has now. */
export function peakMemory(pid) {
  if (process.platform !== 'linux') return Number(execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`])) / 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

/** The milliseconds of processor time that a process has used. */
export function cpuTime(pid) {
  if (process.platform === 'linux') {
    // The times in user and in kernel mode, in hundredths of a second.
    const [user, kernel] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').slice(11);
    return (Number(user) + Number(kernel)) * 10;
  }
  const clock = `${execFileSync('ps', ['-o', 'time=', '-p', `${pid}`])}`;
  return clock.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0) * 1000;
}
