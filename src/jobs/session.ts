import { patchOf, saveArtifact } from '../../ledger/artifacts.ts';
import type { SessionRecord } from '../../ledger/session.ts';
import { requireAs } from '../../ledger/store.ts';
import { clip } from '../base/text.ts';
import type { CloudState } from '../providers/cloud-contract.ts';
import { CloudPoller } from '../providers/cloud-poller.ts';
import type { Runtime } from '../system/runtime.ts';
import { forCard } from '../tasks/cloud/log.ts';

const NEXT: Partial<Record<CloudState['phase'], string>> = {
  working: 'Call job_wait.',
  plan_approval: 'Read the plan in detail, then approve it or send a message to change it.',
  question: 'Answer the question in detail by sending the session a message.',
  paused: 'The session is paused. Send it a message to go on.',
  done: "That is the worker's word. Call task_verify with this session to have the patch checked.",
};
const AFTER_FAILURE = 'Read detail, and start a new session.';

/** The cards of cloud sessions, for the length of one wait. */
export class SessionCards {
  readonly #runtime: Runtime;
  readonly #poller: CloudPoller;
  readonly #saved = new Map<string, { diff?: string; path?: string }>();

  constructor(runtime: Runtime, timeoutSec: number, signal: AbortSignal | undefined) {
    this.#runtime = runtime;
    this.#poller = new CloudPoller(runtime, signal, Date.now() + timeoutSec * 1000);
  }

  async stateOf(seen: SessionRecord) {
    const isCancelled = seen.status === 'CANCELLED';
    const heard = isCancelled ? {} : await this.#poller.poll(seen);
    const state: CloudState = heard.outage
      ? { phase: 'working', patch: heard.state?.patch, text: 'The service is not answering.' }
      : (heard.state ?? { phase: 'working' });
    const record = await requireAs(this.#runtime.store, 'session', seen.id);
    const patchPath = await this.#savePatch(record, state);
    const { id, kind, provider, status, external } = record;
    const isWorking = state.phase === 'working';
    const offer = isWorking && patchPath ? ' There is a patch already: task_verify takes its patchPath.' : '';
    const view = {
      id,
      kind,
      provider,
      title: clip(record.title, 120),
      status,
      reason: isWorking ? undefined : state.phase,
      detail: state.text && forCard(state.text, id),
      next: isCancelled ? 'Nothing: it was cancelled.' : (NEXT[state.phase] ?? AFTER_FAILURE) + offer,
      url: external?.url,
      patchPath,
      baseCommitId: state.patch?.baseCommit,
    };
    return { settled: isCancelled || !isWorking, view };
  }

  /** A wait looks every second, so the file is written only when the patch has changed. */
  async #savePatch(record: SessionRecord, state: CloudState): Promise<string | undefined> {
    const diff = state.patch?.diff.toString();
    if (diff !== this.#saved.get(record.id)?.diff) {
      this.#saved.set(record.id, { diff, path: await saveSessionPatch(this.#runtime, record, state) });
    }
    return this.#saved.get(record.id)?.path;
  }
}

export async function saveSessionPatch({ artifacts }: Runtime, record: SessionRecord, { patch }: CloudState) {
  return patch && saveArtifact(artifacts, sessionPatchOf(record), patch.diff.toString());
}

export function sessionPatchOf({ id, external }: SessionRecord) {
  return patchOf(external?.id ?? id);
}
