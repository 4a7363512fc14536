import { copyFile, mkdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { ifExists } from '../../base/files.ts';
import { sha256 } from '../../base/text.ts';
import { narrowEnvironment } from '../../system/environment.ts';
import { findProgram } from '../../system/process.ts';
import { readSandboxSetting } from '../../workspaces/sandbox/setting.ts';
import type { Seen } from '../judgement/tries.ts';
import { findCopies } from '../running/copy-files.ts';
import { type Checking, observedSchema } from '../running/run-suite.ts';
import { commandText } from '../suites/verify-file.ts';
import { keep, recall, type Shelf } from './shelf.ts';

/** A tree never changes, but the machine and the services that its tests use do. */
const RESULTS: Shelf = { name: 'results', maxAgeMs: 6 * 3_600_000, maxBytes: 64 * 2 ** 20 };
const TOOLCHAINS = ['node', 'python3', 'python', 'go', 'cargo', 'rustc', 'java', 'cc'];
/** These differ between two terminals of one user, and decide no test. */
const INCIDENTAL = /^(TERM|SHELL|DBUS_.*|XDG_(SESSION|VTNR|SEAT|ACTIVATION).*)$/;

const seenSchema = observedSchema.extend({ again: z.array(observedSchema).optional() });

export type Results = Awaited<ReturnType<typeof openResults>>;

/** What trees were seen to do under this suite, with these copied files, variables and toolchains. Jobs share it. */
export async function openResults(checking: Checking) {
  const { paths } = checking.runtime;
  const circumstances = await circumstancesOf(checking);
  return {
    recall: (tree: string): Promise<Seen | undefined> => recall(paths, RESULTS, [circumstances, tree], seenSchema),
    keep: (tree: string, seen: Seen | undefined) =>
      keep(paths, RESULTS, [circumstances, tree], seen && seenSchema.parse(seen)),
  };
}

/** Gives a job its own copy of a run's logs, since `gc` takes each job's with it. Undefined when they are gone. */
export async function withOwnLogs({ runtime, jobId }: Checking, seen: Seen): Promise<Seen | undefined> {
  const folder = join(runtime.paths.logs, jobId);
  await mkdir(folder, { recursive: true });
  const own = structuredClone(seen);
  for (const command of [own, ...(own.again ?? [])].flatMap(({ run }) => run.commands)) {
    const path = join(folder, basename(command.logPath));
    if (path !== command.logPath && !(await ifExists(copyFile(command.logPath, path).then(() => true))))
      return undefined;
    // What happened to the checkout during another job's run is nothing to this one.
    if (path !== command.logPath) {
      command.confinement &&= { sandboxed: command.confinement.sandboxed };
      command.reused = true;
    }
    command.logPath = path;
  }
  return own;
}

async function circumstancesOf({ runtime, repoPath, suite }: Checking): Promise<string> {
  const variables = Object.entries(narrowEnvironment(runtime.env, suite.env)).filter(
    ([name]) => !INCIDENTAL.test(name),
  );
  const programs = [...suite.setup, ...suite.commands].flatMap(
    (command) => commandText(command).match(/(?<=^|&& )[\w.-]+(?= |$)/g) ?? [],
  );
  const tools = await Promise.all(
    [...new Set([...TOOLCHAINS, ...programs])].map(async (name) => {
      const found = await findProgram(name, runtime.env);
      return found && [await realpath(found), (await stat(found)).mtimeMs];
    }),
  );
  const copies: string[] = [];
  const { files, problem, checkout } = await findCopies(repoPath, suite.copy);
  for (const path of files) copies.push(path, sha256(await readFile(join(checkout, path))));
  const sandbox = await readSandboxSetting(runtime, repoPath);
  return sha256(
    JSON.stringify([repoPath, suite.name, suite.source, suite.hash, variables.sort(), tools, copies, problem, sandbox]),
  );
}
