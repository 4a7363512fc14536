import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifExists, readText, writeAtomic } from '../../base/files.ts';
import { ensureHome } from '../../base/home.ts';
import { tryParseJson } from '../../base/json.ts';
import { sha256 } from '../../base/text.ts';
import { splitFields } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { looseFiles } from '../../workspaces/files.ts';
import { gitOn, stateOf, type Workspace } from '../../workspaces/workspace.ts';
import { runSetup } from '../installs/run-setup.ts';
import { asSuiteProblem, findSuite } from '../suites/suite.ts';
import { copyFiles, findCopies } from './copy-files.ts';
import { endSurvivors, runPhase } from './run-commands.ts';

const MAX_RECORD_BYTES = 64 * 2 ** 20;
const MAX_DIGESTED_BYTES = 8 * 2 ** 20;
const MAX_LISTED_BYPRODUCTS = 100;

interface WorkFolder {
  repoPath: string;
  base: string;
  folder: string;
  suite?: string;
  jobId: string;
  signal?: AbortSignal;
}

const preparedSchema = z.object({
  /** Files and folders that the worker's commit must leave as they are in the base. */
  unchanged: z.array(z.string()),
  problem: z.string().optional(),
});
type Prepared = z.infer<typeof preparedSchema>;

const recordSchema = z.object({
  /** The folder's status when a setup began that has not been seen to end. */
  before: z.array(z.string()).optional(),
  prepared: preparedSchema.optional(),
  /** Of the `unchanged` files, as they were before the worker came. */
  digests: z.record(z.string(), z.string()).default({}),
});

/**
 * Puts the `copy` files in a worker's checkout and runs `setup` there, once for as long as that checkout exists:
 * a later call gives the same answer, and never takes the worker's own files for something that setup made.
 * Only after a `problem` does it try again.
 */
export async function prepareWorkFolder(runtime: Runtime, request: WorkFolder): Promise<Prepared> {
  const { repoPath, folder, jobId, signal } = request;
  const suite = await findSuite(repoPath, request.base, request.suite).catch(asSuiteProblem);
  if (suite instanceof Error) return { unchanged: [], problem: suite.message };
  if (!suite || suite.copy.length + suite.setup.length === 0) return { unchanged: [] };

  const recordPath = recordPathOf(folder);
  const record = await readRecord(recordPath);
  if (record?.prepared && !record.prepared.problem) {
    // This may be a new process, which has yet to learn the values that it must redact.
    await findCopies(repoPath, suite.copy);
    return record.prepared;
  }
  await ensureHome(runtime.paths);
  await endSurvivors(runtime, jobId);
  const before = record?.before ?? (await statusOf(request));
  await writeAtomic(recordPath, JSON.stringify({ ...record, before }));

  const copied = await copyFiles(repoPath, folder, suite.copy);
  const place = { jobId, folder, label: 'work', signal };
  // An install that is made where something has run before must not serve anyone else.
  const start = () => (record ? runPhase(runtime, suite, 'setup', place) : runSetup(runtime, suite, place));
  const setup = copied.problem ? undefined : await start();
  const known = new Set(before);
  const made = (await statusOf(request)).filter((entry) => !known.has(entry));
  const isUntracked = (entry: string) => !entry.startsWith('edited');
  await revert(request, made.filter((entry) => !isUntracked(entry)).map(pathOf));

  const tracked = new Set(copied.files.length > 0 ? splitFields(await gitOn(request, ['ls-files', '-z'])) : []);
  const copies = copied.files.filter((path) => !tracked.has(path));
  // A folder that exists only to hold a copied file is still the worker's to add to.
  const holdsCopy = (path: string) => copies.some((copy) => copy.startsWith(`${path}/`));
  const byproducts = (await Promise.all(made.filter(isUntracked).map((entry) => filesOf(request, entry)))).flat();
  const unchanged = [
    ...new Set([...(record?.prepared?.unchanged ?? []), ...copies, ...byproducts.filter((path) => !holdsCopy(path))]),
  ];
  const problem = copied.problem ?? (setup?.detail && `${setup.detail} (${setup.commands.at(-1)?.logPath})`);
  const prepared = { unchanged, ...(problem && { problem }) };
  // What git ignores, nobody expects in a commit, unless it is a file of the user's own.
  const ignored = new Set(made.filter((entry) => entry.startsWith('ignored')).map(pathOf));
  const watched = unchanged.filter((path) => !ignored.has(path) || copies.includes(path));
  const digests = await digestsOf(folder, watched);
  await writeAtomic(recordPath, JSON.stringify({ prepared, digests }));
  // The checks may get a copy of this install, and then would not see what it did to the user's checkout.
  const strays = setup?.commands.flatMap(({ confinement }) => (!confinement?.sandboxed && confinement?.notices) || []);
  return strays?.length ? { ...prepared, problem: [problem ?? [], strays].flat().join(' ') } : prepared;
}

/** The files that were copied or set up and have been edited since. Those edits stay out of the worker's commit. */
export async function editsLeftOut(folder: string): Promise<string[]> {
  const { digests = {} } = (await readRecord(recordPathOf(folder))) ?? {};
  const now = await digestsOf(folder, Object.keys(digests));
  return Object.keys(now).filter((path) => now[path] !== digests[path]);
}

function recordPathOf(folder: string): string {
  return join(stateOf({ folder }), 'setup.json');
}

async function readRecord(path: string) {
  return recordSchema.safeParse(tryParseJson((await readText(path, MAX_RECORD_BYTES)) ?? '')).data;
}

async function digestsOf(folder: string, paths: string[]): Promise<Record<string, string>> {
  const digests: Record<string, string> = {};
  for (const path of paths) {
    const info = await ifExists(lstat(join(folder, path)));
    if (!info?.isFile()) continue;
    digests[path] = info.size > MAX_DIGESTED_BYTES ? `${info.size}` : sha256(await readFile(join(folder, path)));
  }
  return digests;
}

/** Entries of the form `KIND path`. */
async function statusOf(workspace: Workspace): Promise<string[]> {
  return (await looseFiles(workspace, ['edited', 'untracked', 'ignored'])).map(({ kind, path }) => `${kind} ${path}`);
}

/** The worker may add files of its own to a small folder that setup made. A large one is a cache, and stays out whole. */
async function filesOf(workspace: Workspace, entry: string): Promise<string[]> {
  if (!/^untracked.*\/$/s.test(entry)) return [pathOf(entry)];
  const listing = ['--literal-pathspecs', 'ls-files', '-z', '--others', '--exclude-standard', '--', pathOf(entry)];
  const files = splitFields(await gitOn(workspace, listing));
  return files.length > MAX_LISTED_BYPRODUCTS ? [pathOf(entry)] : files;
}

function pathOf(entry: string): string {
  return entry.slice(entry.indexOf(' ') + 1).replace(/\/$/, '');
}

/** For a process that adopts an agent: it has yet to learn the values in the copied files, which it must redact. */
export async function recallCopiedSecrets(repoPath: string, base: string, name: string | undefined): Promise<void> {
  const suite = await findSuite(repoPath, base, name).catch(asSuiteProblem);
  if (suite && !(suite instanceof Error)) await findCopies(repoPath, suite.copy);
}

/** A lockfile that setup rewrote is no part of the worker's change, yet the worker must stay free to change it. */
async function revert(workspace: Workspace, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  await gitOn(workspace, ['checkout-index', '--force', '--index', '-z', '--stdin'], { input: paths.join('\0') });
}
