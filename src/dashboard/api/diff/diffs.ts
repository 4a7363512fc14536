import { buffer } from 'node:stream/consumers';
import type { Change } from '../../../../ledger/attempt.ts';
import { type LedgerRecord, requireRecord } from '../../../../ledger/store.ts';
import type { TaskRecord } from '../../../../ledger/task.ts';
import { setLatest } from '../../../base/collections.ts';
import { TriangleError } from '../../../base/errors.ts';
import { STILL_IN_THE_CHANGE } from '../../../base/redact.ts';
import { formatBytes } from '../../../base/text.ts';
import { recallCopiedSecrets } from '../../../checks/running/work-folder.ts';
import { resultOf } from '../../../core/rounds.ts';
import { piecesOf } from '../../../jobs/parts.ts';
import { readRange } from '../../../jobs/read.ts';
import { git } from '../../../system/git.ts';
import type { Runtime } from '../../../system/runtime.ts';
import { changedPaths, patchBetween } from '../../../tasks/change.ts';
import { learnSecretsIn, recallSecretsOf } from '../../../tasks/patch-secrets.ts';
import { type Comparison, type Hunk, redactHunk } from './files.ts';
import { comparePatch } from './from-patch.ts';
import { compareTrees } from './from-trees.ts';

const KEPT_COMPARISONS = 4;
const MAX_PATCH_BYTES = 32 * 2 ** 20;

export type DiffView = Awaited<ReturnType<Diffs['list']>>;
export type FileView = Awaited<ReturnType<Diffs['file']>>;

/** `tree` and `since` each name a round's change. Without them it is the change that would land, against its base. */
interface Wanted {
  jobId: string;
  tree?: string;
  since?: string;
}

/** A job's change, file by file. Only what a record names can be read, never a revision or a path of the caller's. */
export class Diffs {
  readonly #runtime: Runtime;
  /** The last few that were listed, since a request for each of their files follows. */
  readonly #listed = new Map<string, Comparison>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  async list(wanted: Wanted, signal: AbortSignal) {
    return { files: (await this.#compare(wanted, signal)).map(({ file }) => file) };
  }

  async file({ fileId, ...wanted }: Wanted & { fileId: string }, signal: AbortSignal) {
    const find = (comparison?: Comparison) => comparison?.find(({ file }) => file.id === fileId);
    const found = find(this.#listed.get(keyOf(wanted))) ?? find(await this.#compare(wanted, signal));
    if (!found) throw new TriangleError('not_found', 'The change no longer has this version of the file. Reload.');
    const [content, record] = await Promise.all([found.read(), requireRecord(this.#runtime.store, wanted.jobId)]);
    const { path, renamedFrom = path } = found.file;
    const text = content.hunks.map((hunk) => hunk.text.replace(/(?<=^|\n)[-+ ]/g, '')).join('');
    const settings = record.kind === 'task' ? record.launchSettings : undefined;
    learnSecretsIn([path, renamedFrom], text, this.#runtime.env, settings);
    const hunks = content.hunks.map(redactHunk);
    const isStillHeld = keptLines(hunks) !== keptLines(content.hunks);
    return { ...content, hunks, warning: isStillHeld ? STILL_IN_THE_CHANGE : undefined };
  }

  async #compare(wanted: Wanted, signal: AbortSignal): Promise<Comparison> {
    const record = await requireRecord(this.#runtime.store, wanted.jobId);
    const comparison = await (record.kind === 'task'
      ? compareRounds(this.#runtime, record, wanted, signal)
      : storedPatch(this.#runtime, record, signal));
    setLatest(this.#listed, KEPT_COMPARISONS, keyOf(wanted), comparison);
    return comparison;
  }
}

function keptLines(hunks: Hunk[]): string {
  return hunks.map(({ text }) => text.replace(/(?<=^|\n)-[^\n]*/g, '')).join('');
}

function keyOf({ jobId, tree, since }: Wanted): string {
  return JSON.stringify([jobId, tree, since]);
}

async function compareRounds(runtime: Runtime, task: TaskRecord, { tree, since }: Wanted, signal: AbortSignal) {
  const { repoPath } = task;
  const current = resultOf(task).change;
  const change = tree ? changeOf(task, tree) : current;
  if (!change) return [];
  const earlier = since ? changeOf(task, since) : undefined;
  // Whoever cannot fetch from the remote still gets the stored patch.
  await runtime.team?.fetchWork(task).catch((err) => runtime.log('warn', "could not fetch a task's work", { err }));
  if (!(await isAtHand(repoPath, change, earlier))) {
    const stored = change === current && !earlier ? await storedPatch(runtime, task, signal) : [];
    if (stored.length > 0) return stored;
    const cause = task.remote
      ? `they could not be fetched from ${task.remote}`
      : `git has collected them, or ${repoPath} has moved`;
    const next = task.status === 'LANDED' ? `In its repository, run \`git show ${task.landing?.commit}\`.` : '';
    throw new TriangleError('gone', `The files of that round are gone: ${cause}. ${next}`.trim());
  }
  const [comparison] = await Promise.all([
    compareTrees(repoPath, earlier?.tree ?? change.base, change.tree),
    recallAllSecrets(task, change),
  ]);
  if (!earlier || earlier.base === change.base) return comparison;
  // The branch moved between the two. What it did to files that neither round touches is not the worker's doing.
  const touched = await Promise.all([change, earlier].map(({ base, tree }) => changedPaths(repoPath, base, tree)));
  const paths = new Set(touched.flat());
  return comparison.filter(({ file: { path, renamedFrom = path } }) => paths.has(path) || paths.has(renamedFrom));
}

function changesOf({ attempts }: TaskRecord): Change[] {
  return attempts.flatMap(({ rounds }) => rounds.flatMap(({ change }) => change ?? []));
}

function changeOf(task: TaskRecord, tree: string): Change {
  const change = [resultOf(task).change, ...changesOf(task).reverse()].find((each) => each?.tree === tree);
  if (change) return change;
  throw new TriangleError('stale', `No round of ${task.id} has that change any more. Open its present one.`);
}

/** Only the newest change is held by a ref, so `git gc` takes the others in time. */
async function isAtHand(repoPath: string, change: Change, earlier?: Change): Promise<boolean> {
  const input = [change, earlier].flatMap((each) => (each ? `${each.base}\n${each.tree}\n` : [])).join('');
  const found = await git(repoPath, ['cat-file', '--batch-check'], { input }).catch(() => 'missing');
  return !found.includes('missing');
}

/** A secret that one round added shows in the next as a removed line, and the stored patch is only the newest's. */
async function recallAllSecrets(task: TaskRecord, { base }: Change): Promise<void> {
  await recallCopiedSecrets(task.repoPath, base, task.suite);
  for (const change of changesOf(task)) {
    if (!change.secretPlaces || !(await isAtHand(task.repoPath, change))) continue;
    recallSecretsOf(await buffer(patchBetween(task.repoPath, change.base, change.tree)), change.secretPlaces);
  }
}

async function storedPatch(runtime: Runtime, record: LedgerRecord, signal: AbortSignal): Promise<Comparison> {
  const pieces = await piecesOf(runtime, record, 'patch', signal);
  const { bytes, totalBytes } = await readRange(runtime.artifacts, pieces, 0, MAX_PATCH_BYTES);
  if (totalBytes <= MAX_PATCH_BYTES) return comparePatch(bytes.toString());
  const problem = `The patch is over the page's limit of ${formatBytes(MAX_PATCH_BYTES)}`;
  throw new TriangleError('too_large', `${problem}. Run \`dev-triangle diff ${record.id}\`.`);
}
