import { tryGit } from '../../system/git.ts';
import { setting } from '../../system/git-config.ts';
import { run } from '../../system/process.ts';

const WITH_SCHEME = /^(https?|git|ssh|git\+ssh):\/\/(?:[^/]*@)?([^/:]+)(:\d+)?\/([^/]+)\/([^/]+?)(?:\.git)?\/?$/i;
const SCP_LIKE = /^(?:[^/@]*@)?([^/:]{2,}):\/?([^/]+)\/([^/]+?)(?:\.git)?\/?$/;

export interface HostedRepository {
  owner: string;
  /** HOST/OWNER/NAME, as gh takes it. */
  fullName: string;
}

/** The repository that git reaches through a remote. Undefined when its URL names none, as a folder's does not. */
export async function hostedRepository(repoPath: string, remote: string, direction: 'fetch' | 'push') {
  const flags = direction === 'push' ? ['--push'] : [];
  const rewritten = (await tryGit(repoPath, ['remote', 'get-url', ...flags, '--', remote])).stdout.trim();
  const pushUrl = direction === 'push' && (await setting(repoPath, `remote.${remote}.pushurl`));
  const configured = pushUrl || (await setting(repoPath, `remote.${remote}.url`)) || remote;
  // An insteadOf rule may expand a short form, or lead to a mirror whose address says nothing of the original.
  return (await parseUrl(rewritten)) ?? parseUrl(configured);
}

async function parseUrl(url: string): Promise<HostedRepository | undefined> {
  const asUrl = url.includes('://') ? url : url.replace(SCP_LIKE, 'ssh://$1/$2/$3');
  const [, scheme = '', address, port = '', owner, name] = WITH_SCHEME.exec(asUrl) ?? [];
  if (!address || !owner) return undefined;
  const host = /ssh/i.test(scheme) ? await behindSshAlias(address) : address + (/^http/i.test(scheme) ? port : '');
  return { owner, fullName: `${host.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, '')}/${owner}/${name}` };
}

/** gh looks through an alias in a remote, but not in `--repo`. `ssh -G` only prints settings. */
async function behindSshAlias(host: string): Promise<string> {
  if (host === 'github.com') return host;
  const printed = await run('ssh', ['-G', '--', host], { timeoutMs: 10_000 }).catch(() => undefined);
  return /^hostname (\S+)/m.exec(printed?.stdout ?? '')?.[1] ?? host;
}
