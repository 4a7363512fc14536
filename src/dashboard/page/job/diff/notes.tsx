import { useLayoutEffect, useRef } from 'preact/hooks';
import { isSendKey } from '../../keyboard.ts';
import { Icon } from '../../parts/basics.tsx';
import { type Comment, editComments, isSamePlace, useComments } from '../drafts.ts';
import type { Mark } from './marks.ts';

/** `visit` is new each time that the reader asks to be taken to a mark. */
export function MarkNote({ mark: { key, tone, label, text, test }, visit }: { mark: Mark; visit?: Visit }) {
  const note = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (visit?.mark !== key || visit.isDone) return;
    visit.isDone = true;
    note.current?.scrollIntoView({ block: 'center' });
    note.current?.focus({ preventScroll: true });
  }, [visit]);
  return (
    <div ref={note} class={`code-note ${tone}`} role="note" tabIndex={-1}>
      <p>
        <Icon name={tone === 'claim' ? 'agent' : 'machine'} /> <strong>{label}</strong>
      </p>
      {text && (test ? <pre>{text}</pre> : <p class="prose">{text}</p>)}
    </div>
  );
}

/** A request to be taken to a file, or to a mark in it. It is served once, however often the file is drawn. */
export interface Visit {
  fileId: string;
  mark?: string;
  isDone?: boolean;
}

/** Every keystroke is stored, so there is nothing to save. One that is left empty goes away. */
export function CommentNote({ jobId, ...place }: { jobId: string } & Pick<Comment, 'fileId' | 'lineKey'>) {
  const comment = useComments(jobId).find((each) => isSamePlace(each, place));
  if (!comment) return null;
  const leave = () => focusLine(document.getElementById(commentFieldId(place))?.closest('.file'), place.lineKey);
  const remove = () => {
    leave();
    editComments(jobId, (all) => all.filter((each) => !isSamePlace(each, place)));
  };
  const write = (text: string) =>
    editComments(jobId, (all) => all.map((each) => (isSamePlace(each, place) ? { ...each, text } : each)));
  return (
    <div class="code-note own">
      <textarea
        id={commentFieldId(place)}
        aria-label={`Your comment on line ${comment.line}`}
        placeholder="What should change here?"
        rows={2}
        maxLength={10_000}
        value={comment.text}
        onInput={(event) => write(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Escape' && !isSendKey(event)) return;
          event.preventDefault();
          event.stopPropagation();
          (comment.text.trim() ? leave : remove)();
        }}
      />
      <p class="with-button">
        <span class="muted">A draft, to go with your reply</span>
        <button type="button" onClick={remove}>
          Delete
        </button>
      </p>
    </div>
  );
}

export function focusLine(file: Element | null | undefined, lineKey: string | null | undefined): void {
  file?.querySelector<HTMLElement>(`[data-change-key="${lineKey}"] .line-number`)?.focus({ preventScroll: true });
}

export function commentFieldId({ fileId, lineKey }: Pick<Comment, 'fileId' | 'lineKey'>): string {
  return `comment-${fileId}-${lineKey}`;
}
