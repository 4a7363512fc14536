import { tolerating } from '../../base/errors.ts';
import type { GitHubRepository } from '../cloud/github.ts';
import { allPages, type JulesClient } from './client.ts';
import type { Source } from './resources.ts';

/** The source as the service names it, which can differ from `name` in case and in form. */
export async function findSource(client: JulesClient, name: string): Promise<Source | undefined> {
  const exact = await tolerating(['not_found'], client.getSource(name));
  if (exact) return exact;
  const matches = ({ githubRepo: { owner = '', repo = '' } = {}, name: own }: Source) =>
    [own, sourceName({ owner, repo })].some((each) => each.toLowerCase() === name.toLowerCase());
  for await (const page of allPages((query) => client.listSources(query))) {
    const source = page.find(matches);
    if (source) return source;
  }
  return undefined;
}

export function notConnected(name: string): string {
  const repository = name.replace(/^sources\/(github\/)?/, '');
  return `Jules has no access to ${repository}. Install the Jules GitHub app on it, at https://jules.google.com.`;
}

export function sourceName({ owner, repo }: GitHubRepository): string {
  return `sources/github/${owner}/${repo}`;
}
