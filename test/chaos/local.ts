import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { audit } from './audit/audit.ts';
import { notificationsIn } from './audit/notifications.ts';
import { hasOwnMounts } from './disk.ts';
import { FAULTS, pauseWriter } from './faults.ts';
import { orchestrator } from './orchestrator.ts';
import { processesOf } from './processes.ts';
import { buildStage } from './stage.ts';
import { partNamesOf, STORIES } from './stories.ts';

/** About how often the stories change a task in one round. */
const CHANGES_PER_ROUND = 500;
const MAX_GAP_MS = 3000;

/** The campaign on one machine. */
export const LOCAL = {
  title: 'Crash campaign',
  leftOut: hasOwnMounts() ? undefined : 'The full disk is LEFT OUT: unshare could not make a mount namespace here.',
  faults: FAULTS,
  faultsPerRound: 500,
  stories: STORIES,
  spreadMs: 12_000,
  audit,

  async buildStage(signal, violations) {
    const stage = await buildStage(partNamesOf(STORIES), signal);
    keepReading(stage, violations);
    await orchestrator(stage).note('old-0');
    return stage;
  },

  addNote: (stage, random) => orchestrator(stage).note(`old-${random.between(0, 99)}`),

  dealing: (stage, quota) => ({
    kinds: FAULTS.filter(({ needsDisk }) => stage.disk || !needsDisk),
    // The rarest moment of all is not left to chance.
    opening: FAULTS.find(({ strike }) => strike === pauseWriter),
    gap: (random) => letPass(stage, random.between(20, 300), random.between(0, Math.ceil(CHANGES_PER_ROUND / quota))),
  }),

  /** There is no daemon, so what a dead supervisor left is tidied only when somebody looks. Then the clients leave. */
  async comeToRest(stage) {
    const { box, control, reports, signal } = stage;
    const isSupervised = () => [...box.ledger().jobs, ...box.ledger().handoffs].some(({ supervision }) => supervision);
    do {
      await control.insist('job_list', {});
      await sleep(200, undefined, { signal });
    } while (isSupervised());
    await orchestrator(stage).note('old-0');
    await Promise.all([control.close(), reports.close()]);
    while (processesOf(box.userHome).length > 0) await sleep(100, undefined, { signal });
  },

  observe: ({ box, repo, bare, journal, heard, witness, jules, agy, gh }) => ({
    ...{ home: box.home, env: box.env, repo, bare, journal, witness },
    processes: processesOf(box.userHome),
    sessions: jules.sessions.map(({ id, request, messages }) => ({ id, prompt: request.prompt, messages })),
    notifications: notificationsIn(heard),
    pulls: gh.pulls(),
    agy: { runs: agy.runs(), answers: agy.reports() },
  }),
};

/** Reads jobs.json as a person's script would, with no lock. */
function keepReading(stage, violations) {
  let last = 0;
  stage.counts = { 'reads of jobs.json': 0 };
  const timer = setInterval(() => {
    stage.counts['reads of jobs.json']++;
    try {
      const { commit = 0 } = JSON.parse(readFileSync(join(stage.box.home, 'jobs.json'), 'utf8'));
      if (commit < last) violations.push({ promise: 'nothing lost', what: `commit ${commit} replaced ${last}` });
      last = commit;
    } catch (error) {
      violations.push({ promise: 'nothing lost', what: `jobs.json could not be read: ${error.message}` });
    }
  }, 50);
  stage.signal.addEventListener('abort', () => clearInterval(timer));
}

/** The gap is measured in work too, or a slow machine would see every fault before its first landing. */
async function letPass({ box }, ms, changes) {
  const changesSoFar = () => box.ledger().jobs.reduce((sum, { revision }) => sum + revision, 0);
  const [wanted, latest] = [changesSoFar() + changes, Date.now() + MAX_GAP_MS];
  await sleep(ms);
  while (changesSoFar() < wanted && Date.now() < latest) await sleep(50);
}
