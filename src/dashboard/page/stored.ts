import { useEffect, useState } from 'preact/hooks';

/** Holds what the browser would not store, so that the page still works until it is reloaded. */
const unsaved = new Map<string, string | undefined>();
const writes = new EventTarget();

export function recall<T>(key: string): T | undefined {
  try {
    return JSON.parse((unsaved.has(key) ? unsaved.get(key) : localStorage.getItem(key)) ?? '');
  } catch {
    return undefined;
  }
}

/** Keeps a value across reloads, for every tab. Undefined forgets it. */
export function keep(key: string, value: unknown): void {
  const text = value === undefined ? undefined : JSON.stringify(value);
  try {
    if (text === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, text);
  }
  writes.dispatchEvent(new Event(key));
}

/** A kept value, which follows what any component or tab writes. */
export function useStored<T>(key: string): [T | undefined, (value: T | undefined) => void] {
  const [, redraw] = useState({});
  useEffect(() => {
    const stop = new AbortController();
    writes.addEventListener(key, () => redraw({}), stop);
    addEventListener('storage', (event) => event.key === key && redraw({}), stop);
    redraw({});
    return () => stop.abort();
  }, [key]);
  return [recall(key), (value) => keep(key, value)];
}
