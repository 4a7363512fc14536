import { useLayoutEffect } from 'preact/hooks';
import { isShortcut } from '../keyboard.ts';

/** The shortcuts of one view. They move about or open a form, and decide nothing. */
export function useKeys(keys: Record<string, (() => void) | false | undefined>): void {
  useLayoutEffect(() => {
    const handle = (event: KeyboardEvent) => {
      const action = keys[event.key];
      if (!action || !isShortcut(event)) return;
      event.preventDefault();
      event.stopPropagation();
      action();
    };
    document.addEventListener('keydown', handle);
    return () => document.removeEventListener('keydown', handle);
  });
}
