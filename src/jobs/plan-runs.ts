import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { launchSettingsSchema } from '../../ledger/common.ts';
import { ifExists, writeAtomic } from '../base/files.ts';
import type { HomePaths } from '../base/home.ts';
import { readStored } from '../base/json.ts';
import { withLock } from '../base/lock.ts';
import { sha256 } from '../base/text.ts';
import type { Runtime } from '../system/runtime.ts';

/** What a person asked a run to do. How far it has got is in the plan and the ledger, so any process can go on with it. */
const runSchema = z.object({
  id: z.string(),
  root: z.string(),
  file: z.string(),
  repoPath: z.string(),
  branch: z.string().optional(),
  /** Of a team's run: the `repoPath` of its tasks, and how many tasks had landed there when it last looked. */
  mirror: z.string().optional(),
  landings: z.number().optional(),
  /** The keys of its phases, and the steps that were open when it was asked for. It delegates no other. */
  phases: z.array(z.string()),
  steps: z.array(z.string()),
  order: z.object({
    land: z.boolean().optional(),
    worker: z.string().optional(),
    verifier: z.string().optional(),
    suite: z.string().optional(),
  }),
  clientName: z.string().optional(),
  settings: launchSettingsSchema,
  /** The plan and the commit at which it last found nothing more to do, and what a person has to do about that. */
  seen: z.string().optional(),
  needs: z.string().optional(),
  /** The person knows what it needs, so no notification is due. */
  isTold: z.boolean().optional(),
  isFinished: z.boolean().optional(),
});
export type Run = z.infer<typeof runSchema>;

export function runPath({ home }: HomePaths, root: string): string {
  return join(home, 'plan-runs', `${sha256(root).slice(0, 24)}.json`);
}

export function readRun(paths: HomePaths, root: string): Promise<Run | undefined> {
  return readStored(runPath(paths, root), runSchema);
}

export async function readRuns({ home }: HomePaths, repoPath?: string): Promise<Run[]> {
  const folder = join(home, 'plan-runs');
  const names = ((await ifExists(readdir(folder))) ?? []).filter((name) => name.endsWith('.json'));
  const runs = await Promise.all(names.map((name) => readStored(join(folder, name), runSchema)));
  return runs.flatMap((run) => (run && [undefined, run.repoPath, run.mirror].includes(repoPath) ? run : []));
}

/** Whether its tasks are in a ledger that this process does not use. From here, every step would seem to lack a task. */
export function isOfOtherLedger({ mirror }: Run, { team }: Pick<Runtime, 'team'>): boolean {
  return Boolean(mirror) !== Boolean(team);
}

export type StoppedPlan = NonNullable<ReturnType<typeof stopOf>>;

/** A run that needs a person for something that no task shows: a gate, a criterion, or the plan itself. */
export function stopOf({ repoPath, root, file, needs }: Run) {
  return needs ? { repoPath, path: join(root, file), needs } : undefined;
}

export function isUntold({ needs, isTold }: Run): boolean {
  return needs !== undefined && !isTold;
}

/** Does nothing to a run that has been stopped or replaced since. */
export function amendRun(paths: HomePaths, { root, id }: Run, fields: Partial<Run>) {
  return changeRun(paths, root, (current) => (current?.id === id ? { ...current, ...fields } : current));
}

/** Undefined deletes it. */
export function changeRun(paths: HomePaths, root: string, decide: (run: Run | undefined) => Run | undefined) {
  const path = runPath(paths, root);
  return withLock(`${path}.lock`, async () => {
    const next = decide(await readRun(paths, root));
    await (next ? writeAtomic(path, JSON.stringify(next)) : rm(path, { force: true }));
  });
}
