import { goToSearch, rowLinks } from './inbox/place.ts';
import { listHref } from './route.ts';

const KEYS: Record<string, () => void> = {
  '/': goToSearch,
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  Escape() {
    location.hash = listHref();
  },
};

/** Keys move about, tick a box or open a dialog. None of them changes a job. */
export function handleKey(event: KeyboardEvent): void {
  const { key } = event;
  if (!isShortcut(event) || event.isComposing || event.defaultPrevented) return;
  // A control names its own key. Of those in rows, only the one in the row with the focus answers.
  const named = `[data-key="${CSS.escape(key)}"]`;
  const control = document.querySelector<HTMLElement>(`.job:focus-within ${named}, ${named}:not(.job *)`);
  const action = control ? () => control.click() : KEYS[key];
  if (!action) return;
  event.preventDefault();
  action();
}

/** Whether it is a single key, pressed while nothing is being typed and no dialog is open. */
export function isShortcut({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const isTyping = target instanceof Element && target.closest('input:not([type=checkbox]), textarea, select');
  return !(ctrlKey || metaKey || altKey || isTyping || document.querySelector('dialog[open]'));
}

export function isSendKey({ key, ctrlKey, metaKey }: KeyboardEvent): boolean {
  return key === 'Enter' && (ctrlKey || metaKey);
}

function moveFocus(step: number): void {
  const rows = rowLinks();
  const current = rows.findIndex((row) => row.matches('.job:focus-within *'));
  rows[Math.max(0, Math.min(current + step, rows.length - 1))]?.focus();
}
