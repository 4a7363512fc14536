import { watch } from 'node:fs';

/** Reports changes to a folder's entries where the system allows it. Returns the function that stops it. */
export function watchFolder(folder: string, listener: (name: string) => void): () => void {
  try {
    const watcher = watch(folder, (_event, name) => listener(name ?? '')).on('error', () => {});
    return () => watcher.close();
  } catch {
    // Out of watches, or a file system without them: the caller's poll covers it.
    return () => {};
  }
}

/** Lets a loop sleep until something happens. A ring that comes while nobody waits ends the next wait at once. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Resolves on a ring, on abort, or after `pollMs`. */
  async wait(pollMs: number, signal?: AbortSignal): Promise<void> {
    if (!this.#rung && !signal?.aborted) {
      const timer = setTimeout(this.ring, pollMs);
      signal?.addEventListener('abort', this.ring);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      clearTimeout(timer);
      signal?.removeEventListener('abort', this.ring);
    }
    this.#rung = false;
  }
}
