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

/** A row that compares two measurements. */
export function ratio(name, measured, baseline, limit, unit = ' ms') {
  return atMost(name, measured / baseline, limit, '×', `${measured.toFixed(1)} against ${baseline.toFixed(1)}${unit}`);
}
