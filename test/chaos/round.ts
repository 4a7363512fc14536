import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { deal } from './deal.ts';
import { orchestrator } from './orchestrator.ts';
import { seededRandom } from './random.ts';

/** Only a hang takes this long: it counts from the last answer to a wait, and only once the faults have stopped. */
const STALL_MS = 120_000;

/** Runs the form's stories on a fresh stage under up to `quota` faults, lets it come to rest, and audits it. */
export async function runRound(form, { seed, round, quota }, interrupt) {
  const ending = new AbortController();
  const [faults, violations] = [[], []];
  const stage = await form.buildStage(AbortSignal.any([ending.signal, interrupt]), violations);
  const watch = watchForStall(stage, () => ending.abort(new Error('nothing moves any more')));
  const stuck = (what) => (error) => violations.push({ promise: 'true state', what: `${what}: ${error.message}` });
  try {
    const random = seededRandom(seed, round, 'workload');
    // A seat is the stage as one person sees it.
    const { seats = [stage] } = stage;
    let isOver = false;
    const stories = Promise.all(
      Object.entries(form.stories).map(async ([name, story], index) => {
        const seat = seats[index % seats.length];
        await sleep(random.between(0, form.spreadMs));
        await story(orchestrator(seat), name, seat).catch(stuck(`the story ${name} did not finish`));
      }),
    ).finally(() => {
      isOver = true;
    });
    const notes = (async () => {
      while (!isOver && !stage.signal.aborted) await Promise.allSettled([form.addNote(stage, random), sleep(400)]);
    })();

    const dealing = { ...form.dealing(stage, quota), faults, quota, isOver: () => isOver };
    await deal(stage, seededRandom(seed, round, 'faults'), dealing);
    await Promise.all([stories, notes]);
    await form.comeToRest(stage).catch(stuck('it did not come to rest'));
    interrupt.throwIfAborted();

    const observations = await form.observe(stage);
    const { violations: found, counts } = form.audit(observations);
    violations.push(...found);
    const kept = violations.length > 0 ? keepEvidence(stage, { faults, ...observations }) : undefined;
    return { faults, violations, kept, counts: { ...counts, ...stage.counts } };
  } finally {
    clearInterval(watch);
    ending.abort();
    await stage.dispose();
  }
}

function watchForStall(stage, onStall) {
  let [cards, movedAt] = [0, Date.now()];
  return setInterval(() => {
    if (!stage.isCalm || stage.witness.cards.length > cards)
      [cards, movedAt] = [stage.witness.cards.length, Date.now()];
    if (Date.now() - movedAt > STALL_MS) onStall();
  }, 1000);
}

function keepEvidence({ folders }, seen) {
  const kept = mkdtempSync(join(tmpdir(), 'dev-triangle-chaos-'));
  for (const [name, folder] of Object.entries(folders)) cpSync(folder, join(kept, name), { recursive: true });
  writeFileSync(join(kept, 'witness.json'), JSON.stringify(seen, null, 2));
  return kept;
}
