import { cp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { exists, ifExists, writeAtomic } from '../base/files.ts';
import { git } from '../system/git.ts';
import { listSettings, type Setting, valueIn } from '../system/git-config.ts';
import { filterNames, settingText } from './git-settings.ts';
import { readSource, type Source } from './source.ts';

// A mirror has only what is pushed. The rest comes from a checkout on the same machine, if its owner named one. What we
// note about that lies beside the mirror, where no agent can read or write it.

/** Who commits and signs, how the remote is reached, where a branch is pushed, and how files are stored. */
const ADOPTED =
  /^(user|committer|gpg|credential|http|url|lfs|filter|merge|dev-triangle)\.|^(commit\.gpgsign|core\.sshcommand)$/;

/** Without these, a machine that lacks Git LFS would commit a large file itself, and say nothing. */
const LFS_FILTER: Setting[] = [
  ['filter.lfs.process', 'git-lfs filter-process'],
  ['filter.lfs.required', 'true'],
];

/** Where a repository's untracked files and hooks are. That is the repository itself, unless it is such a mirror. */
export async function checkoutBehind(repoPath: string): Promise<string> {
  const named = await ifExists(readFile(`${repoPath}@checkout`, 'utf8'));
  return named && (await exists(join(named, '.git'))) ? named : repoPath;
}

/** Has the mirror work as git does in `checkout`, and no longer as in any earlier one. */
export async function adoptCheckout(mirror: string, checkout: string | undefined): Promise<void> {
  const [note, settings] = [`${mirror}@checkout`, `${mirror}@settings`];
  await git(mirror, ['config', '--replace-all', 'include.path', settings]);
  await rm(settings, { force: true });
  const adopted = checkout ? await takeSettings(mirror, await readSource(checkout)) : [];
  await writeAtomic(settings, [...adopted, ...LFS_FILTER].map(settingText).join(''));
  await (checkout ? writeAtomic(note, checkout) : rm(note, { force: true }));
}

/** Returns those that the mirror does not have from the user's own files, and copies the keys of their filters. */
async function takeSettings(mirror: string, source: Source): Promise<Setting[]> {
  const filters = filterNames(source);
  for (const name of filters)
    await ifExists(cp(join(source.commonFolder, name), join(mirror, '.git', name), { recursive: true }));
  const shared = await listSettings(mirror);
  const wanted = source.settings.filter(([key]) => ADOPTED.test(key) || filters.includes(key.replace(/\..*/, '')));
  return [...wanted.filter((one) => !shared.some((other) => isDeepStrictEqual(one, other))), ...forkIn(source)];
}

/** A pull request's branch goes where the checkout pushes its own. */
function forkIn({ settings }: Source): Setting[] {
  const name = valueIn(settings, 'remote.pushdefault');
  const url = name && (valueIn(settings, `remote.${name}.pushurl`) || valueIn(settings, `remote.${name}.url`));
  if (!url) return [];
  return [
    ['remote.fork.url', url],
    ['remote.pushdefault', 'fork'],
  ];
}
