import { basename, relative, sep } from 'node:path';
import * as z from 'zod';
import { type Artifact, type ArtifactKind, type Artifacts, patchOf } from '../../../ledger/artifacts.ts';
import { openFileArtifacts } from '../../../ledger/file-artifacts.ts';
import { resultPathOf } from '../../../ledger/result-path.ts';
import type { LedgerRecord } from '../../../ledger/store.ts';
import { decodeText } from '../../base/encoding.ts';
import { fileName } from '../../base/home.ts';
import { redact } from '../../base/redact.ts';
import { keyOf } from '../../core/attempts.ts';
import { sessionPatchOf } from '../../jobs/session.ts';
import type { TeamRuntime } from '../join.ts';

/** What a job of the team's would have shared. An agent's own files, and those that git ignores, may hold any secret. */
const SHARED_IN_GROUP = [
  ['logs', /\.log$|-report-\w+\.md$/],
  ['left-out', /\.patch$/],
] as const;
const MAX_TEXT_BYTES = 16 * 2 ** 20;

/** Sends the files of a local history to the team. Each keeps its time, by which logs are put in order. */
export class HistoryFiles {
  sent = 0;
  readonly #runtime: TeamRuntime;
  readonly #local: Artifacts;
  #results: Promise<Artifact[]> | undefined;

  constructor(runtime: TeamRuntime) {
    this.#runtime = runtime;
    this.#local = openFileArtifacts(runtime.paths);
  }

  /** Returns the paths of those that it held back, since they show a secret. */
  async share(record: LedgerRecord): Promise<string[]> {
    const held: string[] = [];
    for (const artifact of await this.#of(record)) {
      if ((await this.#local.measure(artifact)).changedAt === 0) continue;
      if (await this.#showsSecret(artifact)) held.push(this.#local.localPath(artifact));
      else await this.#send(artifact);
    }
    return held;
  }

  /** They belong to no record, and keep a request from reaching a cloud worker twice. The team's own stand. */
  async shareReceipts(): Promise<void> {
    const sql = `SELECT key FROM dev_triangle.artifacts WHERE kind = 'receipt'`;
    const known = new Set(
      (await this.#runtime.database.query(z.object({ key: z.string() }), sql)).map(({ key }) => key),
    );
    for (const receipt of await this.#filesIn('receipt')) if (!known.has(receipt.key)) await this.#send(receipt);
  }

  async #of(record: LedgerRecord): Promise<Artifact[]> {
    const found: Artifact[] = [];
    for (const [kind, name] of SHARED_IN_GROUP)
      found.push(...(await this.#filesIn(kind, fileName(record.id))).filter(({ key }) => name.test(key)));
    if (record.kind === 'session') return [...found, sessionPatchOf(record)];
    if (record.kind === 'task') return [...found, ...record.attempts.map((each) => patchOf(keyOf(record, each)))];

    const { paths } = this.#runtime;
    if (record.path) found.push({ kind: 'brief', key: basename(record.path) });
    // One that the ledger has not taken is still the agent's raw text.
    if (record.submittedResult) {
      const key = relative(paths.results, await resultPathOf(paths, record)).replaceAll(sep, '/');
      if (!key.startsWith('../')) found.push({ kind: 'result', key });
    }
    this.#results ??= this.#filesIn('result').then((all) => all.filter(({ key }) => /-(late|earlier)-/.test(key)));
    return [...found, ...(await this.#results).filter(({ key }) => key.startsWith(`${fileName(record.id)}-`))];
  }

  /** The original wrote briefs and reports as they came. */
  async #showsSecret(artifact: Artifact): Promise<boolean> {
    if (artifact.kind !== 'brief' && artifact.kind !== 'result') return false;
    const bytes = await this.#local.read(artifact, { offset: 0, length: MAX_TEXT_BYTES });
    const text = bytes ? decodeText(bytes) : '';
    return redact(text) !== text;
  }

  async #filesIn(kind: ArtifactKind, group?: string): Promise<Artifact[]> {
    return (await this.#local.list(kind, group)).filter(({ isGroup }) => !isGroup);
  }

  async #send(artifact: Artifact): Promise<void> {
    await this.#runtime.artifacts.share(artifact);
    this.sent++;
  }
}
