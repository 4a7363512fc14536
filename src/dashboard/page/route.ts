import { useLayoutEffect, useState } from 'preact/hooks';

export interface Route {
  view: 'list' | 'job' | 'phases';
  id: string;
  tab: string;
  query: Record<string, string | undefined>;
}

let lastList = '#/';

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const route = parse(hash);
  if (route.view === 'list') lastList = hash || '#/';
  return route;
}

export function jobHref(id: string, tab?: string): string {
  return `#/jobs/${encodeURIComponent(id)}${tab ? `/${tab}` : ''}`;
}

/** The list, with the filters that it was left with. */
export function listHref(): string {
  return lastList;
}

/** Goes there without a step in the history, as typing in a filter should. */
export function replaceRoute(href: string): void {
  history.replaceState(null, '', href);
  dispatchEvent(new Event('hashchange'));
}

function parse(hash: string): Route {
  const [path = '', search] = hash.split('?');
  const [, section, id = '', tab = ''] = path.split('/');
  const view = section === 'phases' ? 'phases' : section === 'jobs' && id ? 'job' : 'list';
  return { view, id: decoded(id), tab, query: Object.fromEntries(new URLSearchParams(search)) };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
