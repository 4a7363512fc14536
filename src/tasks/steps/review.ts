import { patchOf } from '../../../ledger/artifacts.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { decodeText } from '../../base/encoding.ts';
import { required } from '../../base/errors.ts';
import { redact } from '../../base/redact.ts';
import { keyOf } from '../../core/attempts.ts';
import { resultOf, withResult } from '../../core/rounds.ts';
import type { Runtime } from '../../system/runtime.ts';
import { verifierBrief } from '../briefs.ts';
import { checkoutOf } from '../change.ts';
import type { TaskStep } from '../step.ts';
import { needsPerson, takeTurn } from './agent-turn.ts';
import { openCheckout } from './work-folder.ts';

const MAX_INLINE_DIFF_BYTES = 60_000;

/** The verifier works in a checkout of its own, so that its edits cannot alter what was checked. */
export const reviewStep: TaskStep = async (claim, before) => {
  const { paths } = claim.runtime;
  const folder = checkoutOf(paths, before.id, 'review');
  const provider = required(before.verifier, 'verifier');
  const { task, handoff, isToRepeat } = await takeTurn(claim, before, {
    launch: { provider, role: 'verifier', folder, timeoutSec: before.timeoutSec },
    prepare: () => openCheckout(claim, before, folder).then(() => before),
    brief: async () => verifierBrief(before, await inlineDiff(claim.runtime, before)),
  });
  if (isToRepeat) return { task };
  const stop = needsPerson(handoff);
  if (stop) return { task, event: stop };

  const said = handoff.submittedResult;
  const review = {
    handoffId: handoff.id,
    verdict: said?.verdict,
    summary: said?.summary ?? handoff.detail ?? `${provider.name} gave no report.`,
    findings: said?.findings ?? [],
  };
  return { task: withResult(task, { review }), event: { type: 'reviewed' } };
};

/** A diff that is long, or that redaction would alter, stays out of the prompt. The verifier has it in its checkout. */
async function inlineDiff({ artifacts }: Runtime, task: TaskRecord): Promise<string | undefined> {
  const { change, evidence } = resultOf(task);
  if (change?.secretPlaces || evidence?.risks.some(({ kind }) => kind === 'secret_in_patch')) return undefined;
  const bytes = await artifacts.read(patchOf(keyOf(task)), { offset: 0, length: MAX_INLINE_DIFF_BYTES + 1 });
  const diff = bytes && bytes.length <= MAX_INLINE_DIFF_BYTES ? decodeText(bytes) : undefined;
  return diff && redact(diff) === diff ? diff : undefined;
}
