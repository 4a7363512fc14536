import { runRound } from './round.ts';

const SHOWN_VIOLATIONS = 12;

/** Runs rounds until `faults` have struck or, unless `keepGoing`, one has broken a promise. */
export async function runCampaign(form, { seed, faults, keepGoing }, interrupt) {
  const startedAt = Date.now();
  const struck = Object.fromEntries(form.faults.map(({ name }) => [name, 0]));
  const result = { seed, rounds: 0, faults: 0, struck, checked: {}, violations: [] };
  console.log(`${form.title}: seed ${seed}, at least ${faults} faults.`);
  if (form.leftOut) console.log(form.leftOut);

  while (result.faults < faults && (keepGoing || result.violations.length === 0)) {
    const quota = Math.min(faults, form.faultsPerRound);
    const round = await runRound(form, { seed, round: ++result.rounds, quota }, interrupt);
    result.faults += round.faults.length;
    result.violations.push(...round.violations);
    for (const { name } of round.faults) struck[name]++;
    for (const [name, count] of Object.entries(round.counts))
      result.checked[name] = (result.checked[name] ?? 0) + count;

    console.log(`Round ${result.rounds}: ${round.faults.length} faults, ${round.violations.length} violations.`);
    for (const { promise, what } of round.violations.slice(0, SHOWN_VIOLATIONS)) console.log(`  [${promise}] ${what}`);
    if (round.kept) console.log(`  Its files are kept in ${round.kept}`);
  }

  const seconds = Math.round((Date.now() - startedAt) / 1000);
  printCounts('Faults that struck', struck);
  printCounts('Checked', result.checked);
  console.log(`\n${result.faults} faults in ${seconds} s, ${result.violations.length} violations (seed ${seed}).`);
  return { ...result, seconds };
}

function printCounts(title, counts) {
  console.log(`\n${title}`);
  for (const [name, count] of Object.entries(counts)) console.log(`${String(count).padStart(7)}  ${name}`);
}
