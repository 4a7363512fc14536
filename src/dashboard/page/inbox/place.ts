import { useLayoutEffect, useRef } from 'preact/hooks';
import { listHref } from '../route.ts';

/** The row that last had the focus: its link, its section, its rank among all rows, and its height in the window. */
type Place = { href: string | null; section: string | null | undefined; rank: number; top: number };

const places = new Map<string, Place>();
let isSearchWanted = false;

export function rowLinks(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>('a.row')];
}

/** Puts the focus in the search box, going to the list if this view has none. */
export function goToSearch(): void {
  const search = document.querySelector<HTMLInputElement>('input[type=search]');
  search?.focus();
  search?.select();
  isSearchWanted = !search;
  if (!search) location.hash = listHref();
}

/** As after loading a page: the keyboard and a screen reader start from the top. */
export function enterView(main: HTMLElement | null): void {
  main?.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (isSearchWanted && document.querySelector('input[type=search]')) goToSearch();
  isSearchWanted = false;
}

/**
 * Keeps the reader's place among the rows of a view: when they come back to it, and when the row with the focus
 * leaves. `rows` is whatever the rows are made from, once that is here. Spread the result on an element around them.
 */
export function usePlace(view: string, rows: unknown) {
  const hasArrived = useRef(false);
  useLayoutEffect(() => {
    if (!rows) return;
    const place = places.get(view);
    const isArriving = !hasArrived.current;
    hasArrived.current = true;
    if (!place || !document.activeElement?.matches(isArriving ? 'body, main' : 'body')) return;
    const all = rowLinks();
    const isSame = (row: HTMLElement) => row.getAttribute('href') === place.href && sectionOf(row) === place.section;
    const row = all.find(isSame) ?? all[place.rank] ?? all.at(-1);
    if (row && isArriving) scrollBy(0, row.getBoundingClientRect().top - place.top);
    row?.focus({ preventScroll: true });
  }, [rows]);

  const remember = ({ target }: Event) => {
    const row = target instanceof Element && target.closest('.job')?.querySelector<HTMLElement>('a.row');
    if (!row) return;
    const { top } = row.getBoundingClientRect();
    const place = { href: row.getAttribute('href'), section: sectionOf(row), rank: rowLinks().indexOf(row), top };
    places.set(view, place);
  };
  return { onFocusIn: remember, onClick: remember };
}

function sectionOf(row: HTMLElement) {
  return row.closest('section')?.getAttribute('aria-label');
}
