import { seededRandom } from './random.ts';

/**
 * Deals `kinds` of faults from a shuffled deck, so that every kind comes up, and adds those that strike to `faults`.
 * `opening` is played until it has struck. Returns once all their effects are over.
 */
export async function deal(stage, random, { kinds, opening, gap, faults, quota, isOver }) {
  const isEnough = () => faults.length >= quota || isOver() || stage.signal.aborted;
  const play = async ({ name, strike }, own) =>
    strike(stage, own, (victim) => void faults.push({ name, victim, at: new Date().toISOString() }));
  while (opening && faults.length === 0 && !isEnough()) await play(opening);

  const cards = kinds.flatMap((fault) => Array(fault.weight).fill(fault));
  const [deck, underWay, busy, errors] = [[], [], new Set(), []];
  while (!isEnough()) {
    if (deck.length === 0) deck.push(...random.shuffle(cards));
    const fault = deck.pop();
    const own = seededRandom(random.between(0, 2 ** 30));
    if (busy.has(fault.single)) continue;
    if (fault.single) busy.add(fault.single);
    const effect = play(fault, own).catch((error) => errors.push(error));
    underWay.push(effect.finally(() => busy.delete(fault.single)));
    await gap(random);
  }
  stage.isWindingDown = true;
  stage.witness.calmAt = Date.now();
  await Promise.all(underWay);
  stage.isCalm = true;
  if (errors.length > 0 && !stage.signal.aborted) throw errors[0];
}
