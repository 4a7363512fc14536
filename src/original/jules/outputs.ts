import { type Artifacts, saveArtifact } from '../../../ledger/artifacts.ts';
import { countFitting } from '../../base/answer.ts';
import { TriangleError } from '../../base/errors.ts';
import { redact, STILL_IN_THE_CHANGE } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import { JulesClient } from '../../providers/jules/client.ts';
import { observeSession } from '../../providers/jules/observe.ts';
import type { Runtime } from '../../system/runtime.ts';
import { resolveSessionId, trackSession } from './records.ts';
import { jobView, sessionView } from './views.ts';

/** What stays of a patch that is too long for an answer. */
const EXCERPT_CHARS = 2000;

export async function getOutputs(
  { session: given, includePatches }: { session: string; includePatches: boolean },
  { env, artifacts, store }: Runtime,
  signal: AbortSignal,
) {
  const client = new JulesClient(env, signal);
  const id = await resolveSessionId(store, given);
  const { session, patch } = includePatches
    ? await observeSession(client, id)
    : { session: await client.getSession(id), patch: undefined };
  const { outputs = [], ...view } = sessionView(session);
  const answer = { job: jobView(await trackSession(store, session)), session: view, outputs };
  if (!includePatches) return answer;
  if (!patch) return { ...answer, patches: [] };
  // Only the newest, since it holds all of the earlier ones.
  const shown = redact(patch.unidiffPatch);
  const warning = shown === patch.unidiffPatch ? undefined : STILL_IN_THE_CHANGE;
  if (!warning && countFitting([answer, patch]) === 2) return { ...answer, patches: [patch] };
  const patchPath = await savePatch(artifacts, encodeURIComponent(id), patch.unidiffPatch);
  // Redacted first, since a secret that is cut in two would go unrecognised.
  const unidiffPatch = clip(shown, EXCERPT_CHARS);
  return { ...answer, patches: [{ ...patch, unidiffPatch, truncated: unidiffPatch !== shown, patchPath, warning }] };
}

export async function saveLatestPatch(
  { session, fileName }: { session: string; fileName?: string },
  { env, artifacts, store }: Runtime,
  signal: AbortSignal,
) {
  const client = new JulesClient(env, signal);
  const id = await resolveSessionId(store, session);
  const { patch, state } = await observeSession(client, id);
  if (!patch) {
    const problem = `sessions/${id} has no patch (${state.phase.replace('_', ' ')})`;
    throw new TriangleError('no_patch', `${problem}. job_wait says when it is done or needs a decision.`);
  }
  const { baseCommitId = null, suggestedCommitMessage = null, activity = null } = patch;
  const patchPath = await savePatch(artifacts, fileName ?? encodeURIComponent(id), patch.unidiffPatch);
  return { session: `sessions/${id}`, patchPath, baseCommitId, suggestedCommitMessage, activity };
}

function savePatch(artifacts: Artifacts, name: string, diff: string): Promise<string> {
  return saveArtifact(artifacts, { kind: 'patch', key: /\.(patch|diff)$/i.test(name) ? name : `${name}.patch` }, diff);
}
