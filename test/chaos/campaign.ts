import { hasOwnMounts } from './disk.ts';
import { FAULTS } from './faults.ts';
import { runRound } from './round.ts';

const FAULTS_PER_ROUND = 500;
const SHOWN_VIOLATIONS = 12;

/** Runs rounds until `faults` have struck or, unless `keepGoing`, one has broken a promise. */
export async function runCampaign({ seed, faults, keepGoing }, interrupt) {
  const startedAt = Date.now();
  const struck = Object.fromEntries(FAULTS.map(({ name }) => [name, 0]));
  const result = { seed, rounds: 0, faults: 0, struck, checked: {}, violations: [] };
  console.log(`Crash campaign: seed ${seed}, at least ${faults} faults.`);
  if (!hasOwnMounts()) console.log('The full disk is LEFT OUT: unshare could not make a mount namespace here.');

  while (result.faults < faults && (keepGoing || result.violations.length === 0)) {
    const round = await runRound(seed, ++result.rounds, Math.min(faults, FAULTS_PER_ROUND), interrupt);
    result.faults += round.faults.length;
    result.violations.push(...round.violations);
    for (const { name } of round.faults) struck[name]++;
    for (const [name, count] of Object.entries(round.counts))
      result.checked[name] = (result.checked[name] ?? 0) + count;

    console.log(`Round ${result.rounds}: ${round.faults.length} faults, ${round.violations.length} violations.`);
    for (const { promise, what } of round.violations.slice(0, SHOWN_VIOLATIONS)) console.log(`  [${promise}] ${what}`);
    if (round.kept) console.log(`  The machine's files are kept in ${round.kept}`);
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
