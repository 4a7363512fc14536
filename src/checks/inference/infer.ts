import { DEFAULT_SUITE, DEFAULT_TIMEOUT_SEC, type VerifyFile } from '../suites/verify-file.ts';
import { cmake, go, jvm, make, rust } from './compiled.ts';
import { type Folder, foldersOf, type Steps } from './folder.ts';
import { node } from './node.ts';
import { python } from './python.ts';

/** More than these are a collection, as of exercises, whose suite someone has to choose. */
const MAX_PACKAGES = 30;

/** The checks that the manifests of a commit imply: the tests of each of its packages. */
export async function inferChecks(repoPath: string, revision: string): Promise<VerifyFile | undefined> {
  return checksOf(await stepsOf(await foldersOf(repoPath, revision, '.')));
}

/** The steps of every package in these folders, of which the first holds the others. */
export async function stepsOf(folders: Folder[]): Promise<Steps[]> {
  const tested = new Map<Folder, Steps[]>();
  for (const folder of folders) {
    const found = [node(folder), await python(folder), rust(folder), go(folder), jvm(folder)];
    // A makefile or CMake project in or below another package is most often a part of that one's build.
    const standsAlone = !found.some(Boolean) && !folder.above.some((other) => tested.has(other));
    const built = standsAlone ? ((folder.path === '.' ? make(folder) : undefined) ?? cmake(folder)) : undefined;
    const steps = [...found, built].filter((each) => each !== undefined);
    if (steps.length > 0) tested.set(folder, steps);
  }
  const kept = tested.size > MAX_PACKAGES ? folders.slice(0, 1) : folders;
  return kept.flatMap((folder) => tested.get(folder) ?? []);
}

export function checksOf(steps: Steps[]): VerifyFile | undefined {
  if (steps.length === 0) return undefined;
  const suite = { commands: steps.flatMap(({ commands }) => commands), timeoutSec: DEFAULT_TIMEOUT_SEC };
  // The packages of a workspace share one install.
  const setup = [...new Set(steps.flatMap((each) => each.setup))];
  const reports = steps.flatMap((each) => each.reports ?? []);
  return { setup, copy: [], env: [], protect: [], reports, suites: { [DEFAULT_SUITE]: suite } };
}
