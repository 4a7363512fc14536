import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { isSendKey } from '../keyboard.ts';
import { type Requesting, useRequest } from '../request.ts';
import { Problem } from './basics.tsx';

export interface DialogProps {
  /** The page's own, for a failure that should outlast the dialog. */
  request?: Requesting;
  /** Why what the dialog says holds no longer. */
  obstacle?: string;
  onClose(): void;
}

interface ConfirmProps extends DialogProps {
  title: string;
  /** The button's words. Without them, there is nothing to confirm. */
  confirm: string | undefined;
  isDanger?: boolean;
  isHeld?: boolean;
  /** The dialog closes afterwards, unless this throws or resolves with false. */
  act(): Promise<unknown>;
  children: ComponentChildren;
}

export function Confirm({ title, confirm, isDanger, act, onClose, children, ...props }: ConfirmProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const own = useRequest();
  const { run, isBusy, error } = props.request ?? own;
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // The job changes under the dialog's own action too.
  const obstacle = isBusy ? undefined : props.obstacle;
  const isHeld = Boolean(obstacle || props.isHeld);
  // Otherwise a refusal would have no place to show.
  const mustStay = isBusy && !props.request;
  const submit = (event: Event) => {
    event.preventDefault();
    if (confirm && !isHeld) void run(async () => (await act()) === false || dialog.current?.close());
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose} onCancel={(event) => mustStay && event.preventDefault()}>
      <form class="stack" onSubmit={submit} onKeyDown={(event) => isSendKey(event) && submit(event)}>
        {/* A long dialog would otherwise open at its first control, past what there is to read. */}
        <h2 tabIndex={-1} autofocus>
          {title}
        </h2>
        {!obstacle && children}
        {(obstacle || error) && <Problem>{obstacle ?? error}</Problem>}
        <div class="buttons">
          <button type="button" aria-disabled={mustStay} onClick={() => mustStay || dialog.current?.close()}>
            Go back
          </button>
          {confirm && (
            <button type="submit" class={isDanger ? 'danger' : 'primary'} disabled={isHeld} aria-disabled={isBusy}>
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
