import { saveArtifact } from '../../../ledger/artifacts.ts';
import { countFitting } from '../../base/answer.ts';
import { TriangleError } from '../../base/errors.ts';
import { redact, STILL_IN_THE_CHANGE } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import { observeSession } from '../../providers/jules/observe.ts';
import type { Runtime } from '../../system/runtime.ts';
import { type OnSession, reachSession, trackSession } from './records.ts';
import { jobView, sessionView } from './views.ts';

/** What stays of a patch that is too long for an answer. */
const EXCERPT_CHARS = 2000;

export async function getOutputs(args: OnSession<{ includePatches: boolean }>, runtime: Runtime, signal: AbortSignal) {
  const { client, id } = await reachSession(args, runtime, signal);
  const { session, patch } = args.includePatches
    ? await observeSession(client, id)
    : { session: await client.getSession(id), patch: undefined };
  const { outputs = [], ...view } = sessionView(session);
  const answer = { job: jobView(await trackSession(runtime.store, session)), session: view, outputs };
  if (!args.includePatches) return answer;
  if (!patch) return { ...answer, patches: [] };
  // Only the newest, since it holds all of the earlier ones.
  const shown = redact(patch.unidiffPatch);
  const warning = shown === patch.unidiffPatch ? undefined : STILL_IN_THE_CHANGE;
  if (!warning && countFitting([answer, patch]) === 2) return { ...answer, patches: [patch] };
  const patchPath = await savePatch(runtime, encodeURIComponent(id), patch.unidiffPatch);
  // Redacted first, since a secret that is cut in two would go unrecognised.
  const unidiffPatch = clip(shown, EXCERPT_CHARS);
  return { ...answer, patches: [{ ...patch, unidiffPatch, truncated: unidiffPatch !== shown, patchPath, warning }] };
}

export async function saveLatestPatch(args: OnSession<{ fileName?: string }>, runtime: Runtime, signal: AbortSignal) {
  const { client, id } = await reachSession(args, runtime, signal);
  const { patch, state } = await observeSession(client, id);
  if (!patch) {
    const problem = `sessions/${id} has no patch (${state.phase.replace('_', ' ')})`;
    throw new TriangleError('no_patch', `${problem}. job_wait says when it is done or needs a decision.`);
  }
  const { baseCommitId = null, suggestedCommitMessage = null, activity = null } = patch;
  const patchPath = await savePatch(runtime, args.fileName ?? encodeURIComponent(id), patch.unidiffPatch);
  return { session: `sessions/${id}`, patchPath, baseCommitId, suggestedCommitMessage, activity };
}

function savePatch({ artifacts }: Runtime, name: string, diff: string): Promise<string> {
  return saveArtifact(artifacts, { kind: 'patch', key: /\.(patch|diff)$/i.test(name) ? name : `${name}.patch` }, diff);
}
