import { setTimeout as sleep } from 'node:timers/promises';
import { FAULTS, pauseWriter } from './faults.ts';
import { seededRandom } from './random.ts';

/** About how often the stories change a task in one round. */
const CHANGES_PER_ROUND = 500;
const MAX_GAP_MS = 3000;

/**
 * Deals faults from a shuffled deck, so that every kind comes up, and adds those that strike to `faults`. Returns once
 * all their effects are over.
 */
export async function dealFaults(stage, random, { faults, quota, isOver }) {
  const isEnough = () => faults.length >= quota || isOver() || stage.signal.aborted;
  const play = async ({ name, strike }, own) =>
    strike(stage, own, () => void faults.push({ name, at: new Date().toISOString() }));
  // The rarest moment of all is not left to chance.
  const overtaking = FAULTS.find(({ strike }) => strike === pauseWriter);
  while (faults.length === 0 && !isEnough()) await play(overtaking);

  const cards = FAULTS.filter(({ needsDisk }) => stage.disk || !needsDisk).flatMap((fault) =>
    Array(fault.weight).fill(fault),
  );
  const [deck, underWay, busy, errors] = [[], [], new Set(), []];
  while (!isEnough()) {
    if (deck.length === 0) deck.push(...random.shuffle(cards));
    const fault = deck.pop();
    const own = seededRandom(random.between(0, 2 ** 30));
    const gap = { ms: random.between(20, 300), changes: random.between(0, Math.ceil(CHANGES_PER_ROUND / quota)) };
    if (busy.has(fault.single)) continue;
    if (fault.single) busy.add(fault.single);
    const effect = play(fault, own).catch((error) => errors.push(error));
    underWay.push(effect.finally(() => busy.delete(fault.single)));
    await letPass(stage, gap);
  }
  await Promise.all(underWay);
  stage.isCalm = true;
  if (errors.length > 0 && !stage.signal.aborted) throw errors[0];
}

/** The gap is measured in work too, or a slow machine would see every fault before its first landing. */
async function letPass({ box }, { ms, changes }) {
  const changesSoFar = () => box.ledger().jobs.reduce((sum, { revision }) => sum + revision, 0);
  const [wanted, latest] = [changesSoFar() + changes, Date.now() + MAX_GAP_MS];
  await sleep(ms);
  while (changesSoFar() < wanted && Date.now() < latest) await sleep(50);
}
