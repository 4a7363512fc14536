import { hasCode, TriangleError } from '../../base/errors.ts';
import { sha256 } from '../../base/text.ts';
import { readObjects } from '../../system/git-objects.ts';
import { inferChecks } from '../inference/infer.ts';
import { type Command, DEFAULT_SUITE, parseVerifyFile, VERIFY_PATH, type VerifyFile } from './verify-file.ts';

/** All that it takes to check a tree. */
export interface Suite {
  name: string;
  source: 'declared' | 'inferred' | 'change';
  /** Of everything that affects a run. Layout and comments in verify.json do not. */
  hash: string;
  setup: Command[];
  commands: Command[];
  timeoutSec: number;
  copy: string[];
  env: string[];
  protect: string[];
  reports: string[];
}

/**
 * The suite of a commit or tree: the one named, or else `default` or the only one. Undefined when it has none.
 * Throws `invalid_suite` for a broken verify.json and `unknown_suite` for a name that is not there.
 */
export async function findSuite(repoPath: string, revision: string, name?: string): Promise<Suite | undefined> {
  const suites = await listSuites(repoPath, revision);
  const wanted = name ?? (suites.length === 1 ? suites[0]?.name : undefined) ?? DEFAULT_SUITE;
  const found =
    suites.find((suite) => suite.name === wanted) ??
    suites.find((suite) => suite.name.toLowerCase() === wanted.toLowerCase());
  if (found || (suites.length === 0 && wanted === DEFAULT_SUITE)) return found;
  const names = suites.map((suite) => suite.name);
  const choice = names.length > 0 ? `Name one of ${names.join(', ')}, or declare it` : 'Declare it';
  throw new TriangleError('unknown_suite', `There is no suite "${wanted}". ${choice} in ${VERIFY_PATH} and commit.`, {
    details: { suites: names },
  });
}

/** The suites that a commit or tree declares, or else the one that its manifests imply. */
export async function listSuites(repoPath: string, revision: string): Promise<Suite[]> {
  if (lastRead?.repoPath === repoPath && lastRead.id === revision) return lastRead.suites;
  const suites = await readSuites(repoPath, revision);
  if (/^[0-9a-f]{40,64}$/.test(revision)) lastRead = { repoPath, id: revision, suites };
  return suites;
}

/** Every step of a task asks for the suites of its base, and what an object's id names never changes. */
let lastRead: { repoPath: string; id: string; suites: Suite[] } | undefined;

async function readSuites(repoPath: string, revision: string): Promise<Suite[]> {
  const name = `${revision}:${VERIFY_PATH}`;
  const declared = (await readObjects(repoPath, [name])).get(name);
  if (!declared) {
    const inferred = await inferChecks(repoPath, revision);
    return inferred ? suitesOf(inferred, 'inferred') : [];
  }
  if (declared.text === undefined) {
    throw new TriangleError('invalid_suite', `${VERIFY_PATH} is not a file of at most 2 MiB. Correct it and commit.`);
  }
  return suitesOf(await parseVerifyFile(declared.text), 'declared');
}

/** Turns what `findSuite` refuses into a value, for callers whose answer to it is `could_not_check`. */
export function asSuiteProblem(error: unknown): TriangleError {
  if (error instanceof TriangleError && hasCode(error, 'invalid_suite', 'unknown_suite')) return error;
  throw error;
}

/** A suite that a change brought with it. Its author does not get to ask for the user's files or variables. */
export function asUntrusted({ hash: _hash, ...suite }: Suite): Suite {
  return hashed({ ...suite, source: 'change', copy: [], env: [] });
}

function suitesOf({ setup, copy, env, protect, reports, suites }: VerifyFile, source: Suite['source']): Suite[] {
  return Object.entries(suites).map(([name, { commands, timeoutSec }]) =>
    hashed({ name, source, setup, commands, timeoutSec, copy, env, protect, reports }),
  );
}

function hashed(suite: Omit<Suite, 'hash'>): Suite {
  const { setup, commands, timeoutSec, copy, env, protect, reports } = suite;
  return { ...suite, hash: sha256(JSON.stringify([setup, commands, timeoutSec, copy, env, protect, ...reports])) };
}
