import { git, splitFields, tryGit } from './git.ts';

/** A setting without a value is one that is switched on. Its key is in lower case, but for a subsection. */
export type Setting = [key: string, value: string | undefined];

/** git's settings from every scope, or from the one that `from` names, in the order that it reads them. */
export async function listSettings(repoPath: string, from: string[] = []): Promise<Setting[]> {
  return splitFields(await git(repoPath, ['config', ...from, '--list', '-z'])).map((entry) => {
    const [key = '', ...lines] = entry.split('\n');
    return [key, lines.length > 0 ? lines.join('\n') : undefined];
  });
}

/** The value that is in force, or an empty one. */
export function valueIn(settings: Setting[], key: string): string {
  return settings.findLast(([each]) => each === key)?.[1] ?? '';
}

/** Empty when it is not set. */
export async function setting(repoPath: string, key: string): Promise<string> {
  return (await tryGit(repoPath, ['config', '--get', key])).stdout.trim();
}

/** A yes-or-no setting. One that is not set is neither. */
export async function isSetTo(repoPath: string, key: string, value: boolean): Promise<boolean> {
  return (await tryGit(repoPath, ['config', '--bool', '--get', key])).stdout.trim() === String(value);
}
