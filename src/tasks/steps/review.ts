import type { TaskRecord } from '../../../ledger/task.ts';
import { hasCode } from '../../base/errors.ts';
import { readText } from '../../base/files.ts';
import type { HomePaths } from '../../base/home.ts';
import { redact } from '../../base/redact.ts';
import { verifierBrief } from '../briefs.ts';
import { checkoutOf, patchPathOf } from '../change.ts';
import { recorded, type Step } from '../machine.ts';
import { repairOrRest } from '../standing.ts';
import { needsPerson, takeTurn } from './agent-turn.ts';
import { openCheckout } from './work-folder.ts';

const MAX_INLINE_DIFF_BYTES = 60_000;

/** The verifier works in a checkout of its own, so that its edits cannot alter what was checked. */
export const reviewStep: Step = async (claim, before) => {
  const { paths } = claim.runtime;
  const folder = checkoutOf(paths, before.id, 'review');
  const provider = recorded(before.verifier, 'verifier');
  const { task, handoff, ended, again } = await takeTurn(claim, before, {
    launch: { provider, role: 'verifier', folder, timeoutSec: before.timeoutSec },
    prepare: () => openCheckout(claim, before, folder).then(() => ({})),
    brief: async () => verifierBrief(before, await inlineDiff(paths, before)),
  });
  const stopped = again ?? needsPerson(handoff, 'REVIEWING');
  if (stopped) return { ...ended, ...stopped };

  const said = handoff.submittedResult;
  const review = {
    handoffId: handoff.id,
    verdict: said?.verdict,
    summary: said?.summary ?? handoff.detail ?? `${provider.name} gave no report.`,
    findings: said?.findings ?? [],
  };
  return { ...ended, review, ...repairOrRest({ ...task, review }) };
};

/** A diff that is long, or that redaction would alter, stays out of the prompt. The verifier has it in its checkout. */
async function inlineDiff(paths: HomePaths, { id, change, evidence }: TaskRecord): Promise<string | undefined> {
  if (change?.secretPlaces || evidence?.risks.some(({ kind }) => kind === 'secret_in_patch')) return undefined;
  const diff = await readText(patchPathOf(paths, id), MAX_INLINE_DIFF_BYTES).catch((error) => {
    if (hasCode(error, 'too_large')) return undefined;
    throw error;
  });
  return diff && redact(diff) === diff ? diff : undefined;
}
