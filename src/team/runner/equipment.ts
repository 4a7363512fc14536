import { TriangleError } from '../../base/errors.ts';
import { findCopies } from '../../checks/running/copy-files.ts';
import { findSuite } from '../../checks/suites/suite.ts';
import { resolveCommit, tryGit } from '../../system/git.ts';
import { setting } from '../../system/git-config.ts';
import { findHooks } from '../../tasks/land/hooks/find.ts';
import { whyHooksAreMissing } from '../../tasks/land/hooks/missing.ts';
import { NETWORK_TIMEOUT_MS } from '../../tasks/remote.ts';
import { filtersIn } from '../../workspaces/lfs.ts';

/** Throws if the default branch needs something that no fetch brings. Here its owner is watching, and can mend it. */
export async function requireEquipment(mirror: string, name: string): Promise<void> {
  const listed = await tryGit(mirror, ['ls-remote', 'origin', 'HEAD'], { timeoutMs: NETWORK_TIMEOUT_MS });
  const tip = await resolveCommit(mirror, listed.stdout.split('\t')[0] ?? '');
  if (!tip) return;
  const suite = await findSuite(mirror, tip, undefined).catch(() => undefined);
  const problems = [
    ...(await Promise.all((await filtersIn(mirror, tip)).map((filter) => whyFilterIsMissing(mirror, filter)))),
    !(await findHooks(mirror, tip)) && (await whyHooksAreMissing(mirror, tip)),
    (await findCopies(mirror, suite?.copy ?? [])).problem,
  ].filter(Boolean);
  if (problems.length > 0)
    throw new TriangleError('not_equipped', `This runner cannot work on ${name} yet. ${problems.join(' ')}`);
}

async function whyFilterIsMissing(mirror: string, filter: string): Promise<string | undefined> {
  if (filter === 'lfs' && (await tryGit(mirror, ['lfs', 'version'])).exitCode !== 0)
    return 'The repository uses Git LFS. Install git-lfs.';
  // git passes over a filter that it does not know, and would store such a file in the clear.
  if (filter.includes('crypt') && !(await setting(mirror, `filter.${filter}.clean`)))
    return `The repository encrypts files with the filter ${filter}. Give --repo a checkout that is unlocked.`;
  return undefined;
}
