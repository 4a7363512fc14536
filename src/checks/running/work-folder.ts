import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifExists, writeAtomic } from '../../base/files.ts';
import { ensureHome } from '../../base/home.ts';
import { readStored } from '../../base/json.ts';
import { sha256 } from '../../base/text.ts';
import { splitFields } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { looseFiles } from '../../workspaces/files.ts';
import { gitOn, stateOf, type Workspace } from '../../workspaces/workspace.ts';
import { runSetup } from '../installs/run-setup.ts';
import { asSuiteProblem, findSuite } from '../suites/suite.ts';
import { copyFiles, findCopies } from './copy-files.ts';
import { endSurvivors, runPhase } from './run-commands.ts';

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

/** A file that differs from the commit, or a whole folder as `name/`. */
const looseSchema = z.object({ kind: z.enum(['edited', 'untracked', 'ignored']), path: z.string() });
type Loose = z.infer<typeof looseSchema>;

const recordSchema = z.object({
  /** What was loose before setup began. It is stored while setup runs, so that a crash does not lose it. */
  before: z.array(looseSchema).optional(),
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
  const record = await readStored(recordPath, recordSchema);
  if (record?.prepared && !record.prepared.problem) {
    // This may be a new process, which has yet to learn the values that it must redact.
    await findCopies(repoPath, suite.copy);
    return record.prepared;
  }
  await ensureHome(runtime.paths);
  await endSurvivors(runtime, jobId);
  const before = record?.before ?? (await looseFiles(request, looseSchema.shape.kind.options));
  await writeAtomic(recordPath, JSON.stringify({ ...record, before }));

  const copied = await copyFiles(repoPath, folder, suite.copy);
  const place = { jobId, folder, label: 'work', signal };
  // On a second try the folder is no longer clean, so its install is not kept for other workspaces.
  const start = () => (record ? runPhase(runtime, suite, 'setup', place) : runSetup(runtime, suite, place));
  const setup = copied.problem ? undefined : await start();
  const made = await looseSince(request, before);
  const madeAs = (wanted: Loose['kind']) => made.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  await revert(request, madeAs('edited'));

  const tracked = new Set(copied.files.length > 0 ? splitFields(await gitOn(request, ['ls-files', '-z'])) : []);
  const copies = copied.files.filter((path) => !tracked.has(path));
  // A folder that exists only to hold a copied file is still the worker's to add to.
  const holdsCopy = (path: string) => copies.some((copy) => copy.startsWith(`${path}/`));
  const ignored = new Set(madeAs('ignored').map(withoutSlash));
  const untracked = await Promise.all(madeAs('untracked').map((path) => filesOf(request, path)));
  const byproducts = [...untracked.flat(), ...ignored];
  const unchanged = [
    ...new Set([...(record?.prepared?.unchanged ?? []), ...copies, ...byproducts.filter((path) => !holdsCopy(path))]),
  ];
  const problem = copied.problem ?? (setup?.detail && `${setup.detail} (${setup.commands.at(-1)?.logPath})`);
  const prepared = { unchanged, ...(problem && { problem }) };
  // An edit to an ignored file needs no warning, since nobody expects it in a commit. A copy of the user's is watched.
  const watched = unchanged.filter((path) => !ignored.has(path) || copies.includes(path));
  const digests = await digestsOf(folder, watched);
  await writeAtomic(recordPath, JSON.stringify({ prepared, digests }));
  // What an unsandboxed install did to the user's checkout is reported now: the checks may reuse it without a run.
  const strays = setup?.commands.flatMap(({ confinement }) => (!confinement?.sandboxed && confinement?.notices) || []);
  return strays?.length ? { ...prepared, problem: [problem ?? [], strays].flat().join(' ') } : prepared;
}

/** The files that were copied or set up and have been edited since. Those edits stay out of the worker's commit. */
export async function editsLeftOut(folder: string): Promise<string[]> {
  const { digests = {} } = (await readStored(recordPathOf(folder), recordSchema)) ?? {};
  const now = await digestsOf(folder, Object.keys(digests));
  return Object.keys(now).filter((path) => now[path] !== digests[path]);
}

function recordPathOf(folder: string): string {
  return join(stateOf({ folder }), 'setup.json');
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

async function looseSince(workspace: Workspace, before: Loose[]): Promise<Loose[]> {
  const known = new Map(before.map(({ kind, path }) => [path, kind]));
  const now = await looseFiles(workspace, looseSchema.shape.kind.options);
  return now.filter(({ kind, path }) => known.get(path) !== kind);
}

/** The worker may add files of its own to a small folder that setup made. A large one is a cache, and stays out whole. */
async function filesOf(workspace: Workspace, path: string): Promise<string[]> {
  if (!path.endsWith('/')) return [path];
  const listing = ['--literal-pathspecs', 'ls-files', '-z', '--others', '--exclude-standard', '--', path];
  const files = splitFields(await gitOn(workspace, listing));
  return files.length > MAX_LISTED_BYPRODUCTS ? [withoutSlash(path)] : files;
}

function withoutSlash(path: string): string {
  return path.replace(/\/$/, '');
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
