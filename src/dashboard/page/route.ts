import { useLayoutEffect, useState } from 'preact/hooks';
import { keep, recall } from './stored.ts';

const SECTIONS = ['digest', 'workers', 'phases', 'delegate'] as const;

export interface Route {
  view: 'list' | 'job' | (typeof SECTIONS)[number];
  id: string;
  tab: string;
  query: Record<string, string | undefined>;
}

/** Each section's address as it was left, so that it comes back with the same choices. */
const left = recall<Partial<Record<Route['view'], string>>>('sections') ?? {};

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const route = parseRoute(hash);
  if (route.view !== 'job') keep('sections', Object.assign(left, { [route.view]: hash }));
  return route;
}

export function jobHref(id: string, tab?: string): string {
  return `#/jobs/${encodeURIComponent(id)}${tab ? `/${tab}` : ''}`;
}

/** The list, with the filters that it was left with. */
export function listHref(): string {
  return sectionHref('list');
}

export function sectionHref(view: Exclude<Route['view'], 'job'>): string {
  return left[view] || (view === 'list' ? '#/' : `#/${view}`);
}

/** Goes there without a step in the history, as typing in a filter should. */
export function replaceRoute(href: string): void {
  history.replaceState(null, '', href);
  dispatchEvent(new Event('hashchange'));
}

export function parseRoute(hash: string): Route {
  const [path = '', search] = hash.split('?');
  const [, section, id = '', tab = ''] = path.split('/');
  const view = SECTIONS.find((each) => each === section) ?? (section === 'jobs' && id ? 'job' : 'list');
  return { view, id: decoded(id), tab, query: Object.fromEntries(new URLSearchParams(search)) };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
