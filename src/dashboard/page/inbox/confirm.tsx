import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { asApiError } from '../api.ts';
import { reloadAll } from '../live.ts';
import { Problem } from '../parts/basics.tsx';

/** Runs one request at a time, and keeps the last one's failure. */
export function useRequest() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  // State is set too late for a second event in the same frame.
  const isRunning = useRef(false);
  async function run(request: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const error = await request().then(
      () => undefined,
      (thrown) => asApiError(thrown).message,
    );
    isRunning.current = false;
    setState({ error });
    reloadAll();
  }
  return { ...state, run };
}

interface ConfirmProps {
  title: string;
  /** The button's words. Without them, there is nothing to confirm. */
  confirm: string | undefined;
  /** Resolves with whether the dialog may close. */
  act(): Promise<boolean>;
  onClose(): void;
  children: ComponentChildren;
}

export function Confirm({ title, confirm, act, onClose, children }: ConfirmProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, isBusy, error } = useRequest();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    if (confirm) void run(async () => (await act()) && dialog.current?.close());
  };
  return (
    <dialog ref={dialog} class="confirm" aria-label={title} onClose={onClose}>
      <form class="stack" onSubmit={submit} onKeyDown={(event) => isSendKey(event) && submit(event)}>
        {/* A long dialog would otherwise open at its first control, past what there is to read. */}
        <h2 tabIndex={-1} autofocus>
          {title}
        </h2>
        {children}
        {error && <Problem>{error}</Problem>}
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          {confirm && (
            <button type="submit" class="primary" aria-disabled={isBusy}>
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export function isSendKey({ key, ctrlKey, metaKey }: KeyboardEvent): boolean {
  return key === 'Enter' && (ctrlKey || metaKey);
}
