import { listHref } from './route.ts';

const KEYS: Record<string, () => void> = {
  '/': () => document.querySelector<HTMLElement>('input[type=search]')?.focus(),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  Escape: () => {
    location.hash = listHref();
  },
};

/** Keys only move about. None of them changes a job. */
export function handleKey(event: KeyboardEvent): void {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const isIn = (selector: string) => target instanceof Element && target.closest(selector) !== null;
  const leavesSearch = isIn('input[type=search]') && (key === 'ArrowDown' || key === 'Enter');
  const isBusy = isIn('input, textarea, select') || document.querySelector('dialog[open]');
  const action = leavesSearch ? KEYS.j : isBusy ? undefined : KEYS[key];
  if (!action || ctrlKey || metaKey || altKey || event.isComposing) return;
  event.preventDefault();
  action();
}

function moveFocus(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('a.row')];
  const current = rows.findIndex((row) => row.matches(':focus'));
  rows[Math.max(0, Math.min(current + step, rows.length - 1))]?.focus();
}
