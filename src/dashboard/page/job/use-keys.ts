import { useLayoutEffect } from 'preact/hooks';

/** Single keys, while nothing is being typed and no dialog is open. They move about or open a form, and decide nothing. */
export function useKeys(keys: Record<string, (() => void) | false | undefined>): void {
  useLayoutEffect(() => {
    const handle = (event: KeyboardEvent) => {
      const { key, target, ctrlKey, metaKey, altKey } = event;
      const action = keys[key];
      const isTyping = target instanceof Element && target.matches('textarea, select, input:not([type=checkbox])');
      if (!action || ctrlKey || metaKey || altKey || isTyping || document.querySelector('dialog[open]')) return;
      event.preventDefault();
      event.stopPropagation();
      action();
    };
    document.addEventListener('keydown', handle);
    return () => document.removeEventListener('keydown', handle);
  });
}
