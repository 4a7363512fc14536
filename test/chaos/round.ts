import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { audit } from './audit/audit.ts';
import { notificationsIn } from './audit/notifications.ts';
import { dealFaults } from './deal.ts';
import { orchestrator } from './orchestrator.ts';
import { processesOf } from './processes.ts';
import { seededRandom } from './random.ts';
import { buildStage } from './stage.ts';
import { PART_NAMES, STORIES } from './stories.ts';

/** Only a hang takes this long: it counts from the last answer to a wait, and only once the faults have stopped. */
const STALL_MS = 120_000;

/** Runs every story on a fresh machine under up to `quota` faults, lets it come to rest, and audits it. */
export async function runRound(seed, round, quota, interrupt) {
  const ending = new AbortController();
  const stage = await buildStage(PART_NAMES, AbortSignal.any([ending.signal, interrupt]));
  const [faults, violations] = [[], []];
  const reader = keepReading(stage, violations, () => ending.abort(new Error('nothing moves any more')));
  const stuck = (what) => (error) => violations.push({ promise: 'true state', what: `${what}: ${error.message}` });
  try {
    const random = seededRandom(seed, round, 'workload');
    const user = orchestrator(stage);
    await user.note('old-0');
    let isOver = false;
    const stories = Promise.all(
      Object.entries(STORIES).map(async ([name, story]) => {
        await sleep(random.between(0, 12_000));
        await story(orchestrator(stage), name, stage).catch(stuck(`the story ${name} did not finish`));
      }),
    ).finally(() => {
      isOver = true;
    });
    const notes = (async () => {
      while (!isOver && !stage.signal.aborted) {
        await Promise.allSettled([user.note(`old-${random.between(0, 99)}`), sleep(400)]);
      }
    })();

    await dealFaults(stage, seededRandom(seed, round, 'faults'), { faults, quota, isOver: () => isOver });
    await Promise.all([stories, notes]);
    await comeToRest(stage).catch(stuck('the machine did not come to rest'));
    interrupt.throwIfAborted();

    const { violations: found, counts } = audit(observations(stage));
    violations.push(...found);
    const kept = violations.length > 0 ? keepEvidence(stage, faults) : undefined;
    return { faults, violations, kept, counts: { ...counts, 'reads of jobs.json': reader.reads() } };
  } finally {
    reader.stop();
    ending.abort();
    await stage.dispose();
  }
}

/** Reads jobs.json as a person's script would, with no lock. */
function keepReading(stage, violations, onStall) {
  let [reads, last, cards, movedAt] = [0, 0, 0, Date.now()];
  const timer = setInterval(() => {
    reads++;
    try {
      const { commit = 0 } = JSON.parse(readFileSync(join(stage.box.home, 'jobs.json'), 'utf8'));
      if (commit < last) violations.push({ promise: 'nothing lost', what: `commit ${commit} replaced ${last}` });
      last = commit;
    } catch (error) {
      violations.push({ promise: 'nothing lost', what: `jobs.json could not be read: ${error.message}` });
    }
    if (!stage.isCalm || stage.witness.cards.length > cards)
      [cards, movedAt] = [stage.witness.cards.length, Date.now()];
    if (Date.now() - movedAt > STALL_MS) onStall();
  }, 50);
  return { reads: () => reads, stop: () => clearInterval(timer) };
}

/** There is no daemon, so what a dead supervisor left is tidied only when somebody looks. Then the clients leave. */
async function comeToRest(stage) {
  const { box, control, reports, signal } = stage;
  const isSupervised = () => [...box.ledger().jobs, ...box.ledger().handoffs].some(({ supervision }) => supervision);
  do {
    await control.insist('job_list', {});
    await sleep(200, undefined, { signal });
  } while (isSupervised());
  await orchestrator(stage).note('old-0');
  await Promise.all([control.close(), reports.close()]);
  while (processesOf(box.userHome).length > 0) await sleep(100, undefined, { signal });
}

function observations({ box, repo, bare, journal, heard, witness, jules, agy, gh }) {
  return {
    ...{ home: box.home, env: box.env, repo, bare, journal, witness },
    processes: processesOf(box.userHome),
    sessions: jules.sessions.map(({ id, request, messages }) => ({ id, prompt: request.prompt, messages })),
    notifications: notificationsIn(heard),
    pulls: gh.pulls(),
    agy: { runs: agy.runs(), answers: agy.reports() },
  };
}

function keepEvidence(stage, faults) {
  const folder = mkdtempSync(join(tmpdir(), 'dev-triangle-chaos-'));
  cpSync(stage.box.root, folder, { recursive: true });
  writeFileSync(join(folder, 'witness.json'), JSON.stringify({ faults, ...observations(stage) }, null, 2));
  return folder;
}
