import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { InvalidArgumentError, Option, program } from 'commander';
import { runCampaign } from './campaign.ts';
import { hasOwnMounts, rerunWithOwnMounts } from './disk.ts';
import { LOCAL } from './local.ts';
import { isCaught, SABOTAGES } from './sabotage.ts';
import { teamForm } from './team/form.ts';

const SHORT_SEED = 1;
const FAULTS = { local: { short: 50, full: 5000 }, team: { short: 30, full: 1000 } };
/**
 * Every local round holds the moment that each protection is for. In a team, only some rounds have a push that is
 * overtaken, so a sabotage gets several. It stops after the first that catches it.
 */
const SABOTAGE_FAULTS = { local: 5, team: 200 };

const options = program
  .name('npm run chaos --')
  .description('Runs jobs while killing and pausing their processes, then checks that every promise was kept.')
  .option('--team', 'two members and four runners on a scratch PostgreSQL')
  .option('--short', `the run for CI: seed ${SHORT_SEED}, ${FAULTS.local.short} faults (team: ${FAULTS.team.short})`)
  .option('--seed <number>', 'decides the workload and the order of faults (default: random)', wholeNumber)
  .option(
    '--faults <number>',
    `go on until this many have struck (default: ${FAULTS.local.full}, team: ${FAULTS.team.full})`,
    wholeNumber,
  )
  .option('--keep-going', 'go on after a round with violations')
  .option('--report <file>', 'also write the result there, as JSON')
  .addOption(
    new Option('--sabotage <protection>', 'run a copy without it, and succeed only if that is caught').choices([
      ...Object.values(SABOTAGES).flatMap(Object.keys),
      'all',
    ]),
  )
  .parse()
  .opts();
const mode = options.team ? 'team' : 'local';

if (process.platform !== 'linux') program.error('The campaign finds its processes in /proc, so it needs Linux.');
// The campaign ends its own processes first, and whatever started it waits for that.
const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort());
process.exitCode = await (options.sabotage ? sabotage() : campaign()).catch((error) => {
  if (!interrupt.signal.aborted) throw error;
  return 130;
});

async function campaign() {
  const exitCode = options.team || hasOwnMounts() ? undefined : rerunWithOwnMounts(tmpdir());
  if (exitCode !== undefined) return exitCode;
  const defaults = options.short
    ? { seed: SHORT_SEED, faults: FAULTS[mode].short }
    : { seed: randomInt(1, 1_000_000), faults: FAULTS[mode].full };
  const result = await runCampaign(
    options.team ? teamForm(options) : LOCAL,
    { ...defaults, ...options },
    interrupt.signal,
  );
  if (options.report) writeFileSync(options.report, `${JSON.stringify(result, null, 2)}\n`);
  return result.violations.length > 0 ? 1 : 0;
}

async function sabotage() {
  const { seed = SHORT_SEED, faults = SABOTAGE_FAULTS[mode] } = options;
  const sabotages = SABOTAGES[mode];
  const campaignArguments = [
    ...(options.team ? ['--team', '--short'] : []),
    '--seed',
    `${seed}`,
    '--faults',
    `${faults}`,
  ];
  let missed = 0;
  for (const name of options.sabotage === 'all' ? Object.keys(sabotages) : [options.sabotage]) {
    if (!sabotages[name]) program.error(`The sabotage ${name} runs ${options.team ? 'without' : 'with'} --team.`);
    interrupt.signal.throwIfAborted();
    console.log(`Sabotage ${name}: the campaign has to find "${sabotages[name].breaks}" broken.`);
    const caught = await isCaught(sabotages[name], campaignArguments);
    console.log(`Sabotage ${name}: ${caught ? 'caught' : 'NOT CAUGHT'}.\n`);
    if (!caught) missed++;
  }
  return missed > 0 ? 1 : 0;
}

function wholeNumber(text) {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}
