import { isAbsolute, join } from 'node:path';
import { hasCode, messageOf, TriangleError } from '../base/errors.ts';
import { git, resolveCommit, splitFields, tryGit } from '../system/git.ts';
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
  const listings = await Promise.all(
    [['--blob', `${pushed}:.gitmodules`], []].map((from) => tryGit(mirror, ['config', ...from, '--list', '-z'])),
  );
  // The mirror's own settings come last, and so overrule the repository's.
  const entries = listings.flatMap(({ stdout }) => splitFields(stdout)).map((entry) => entry.split('\n'));
  const settings = new Map(entries.map(([key = '', value = '']) => [key, value]));
  const name = [...settings].map(([key, value]) => value === path && /^submodule\.(.+)\.path$/.exec(key)).find(Boolean);
  if (!name || settings.get(`submodule.${name[1]}.update`) === 'none') return undefined;
  const parent = settings.get('remote.origin.url') ?? '';
  const url = resolved(settings.get(`submodule.${name[1]}.url`) ?? '', parent);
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
