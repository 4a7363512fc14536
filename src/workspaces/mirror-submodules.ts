import { isAbsolute, join } from 'node:path';
import { hasCode, messageOf, TriangleError } from '../base/errors.ts';
import { git, resolveCommit } from '../system/git.ts';
import { listSettings, valueIn } from '../system/git-config.ts';
import { hasMirror, pointMirror, updateMirror } from './mirror.ts';

const ON_A_HOST = /^(https?|git|ssh):\/\/|^\w[\w.@-]+:(?!:)/;

/**
 * Gives a mirror the submodule that `commit` links to, as a mirror of its own where a checkout would have it. Its URL is
 * the one that was pushed, so that no agent's edit of `.gitmodules` can send our sign-in anywhere.
 */
export async function mirrorSubmodule(mirror: string, commit: string, link: { path: string; commit: string }) {
  const inner = join(mirror, link.path);
  const isThere = await hasMirror(inner);
  if (isThere && (await resolveCommit(inner, link.commit))) return;
  const submodule = await pushedSubmodule(mirror, commit, link.path);
  if (!submodule) return;
  try {
    await pointMirror(inner, submodule.url);
    await updateMirror(inner);
  } catch (error) {
    if (!hasCode(error, 'remote_refused')) throw error;
    const next = `To work without it, run \`git -C ${mirror} config submodule.${submodule.name}.update none\` there.`;
    throw new TriangleError('submodule_missing', `The submodule ${link.path} is missing: ${messageOf(error)} ${next}`);
  }
}

async function pushedSubmodule(mirror: string, commit: string, path: string) {
  const unpushed = await git(mirror, ['rev-list', '--boundary', commit, '--not', '--branches']);
  const pushed = /^-(\w+)$/m.exec(unpushed)?.[1] ?? commit;
  const declared = await listSettings(mirror, ['--blob', `${pushed}:.gitmodules`]).catch(() => []);
  // The mirror's own settings come last, and so overrule the repository's.
  const settings = [...declared, ...(await listSettings(mirror))];
  const name = settings
    .map(([key]) => /^submodule\.(.+)\.path$/.exec(key))
    .find((found) => found && valueIn(settings, found[0]) === path);
  if (!name || valueIn(settings, `submodule.${name[1]}.update`) === 'none') return undefined;
  const parent = valueIn(settings, 'remote.origin.url');
  const url = resolved(valueIn(settings, `submodule.${name[1]}.url`), parent);
  // As with git itself, a repository on a host cannot name a folder of this machine.
  return ON_A_HOST.test(url) || (isAbsolute(url) && isAbsolute(parent)) ? { name: name[1], url } : undefined;
}

/** A URL that starts with dots is relative to that of the repository. */
function resolved(url: string, parent: string): string {
  const [, dots, rest = ''] = /^((?:\.\.?\/)+)(.*)/.exec(url) ?? [];
  if (!dots) return url;
  const levels = dots.split('/').filter((part) => part === '..').length;
  return parent.replace(/\/*$/, '/').replace(new RegExp(`([^/\\\\:]+[/\\\\]){${levels}}$`), '') + rest;
}
