import { plural } from '../../../base/plural.ts';
import type { JobView } from '../../api/job.ts';
import { isSendKey } from '../keyboard.ts';
import type { Requesting } from '../request.ts';
import { act } from './action.ts';
import {
  type Comment,
  dropDraft,
  editComments,
  isSamePlace,
  messageOf,
  placeOf,
  REPLY_FIELD,
  useComments,
  useDraft,
  written,
} from './drafts.ts';

type Reply = ReturnType<typeof useReply>;

/** What has been written for the worker and not yet sent. */
export function useReply(job: JobView, { run }: Requesting) {
  const [draft, setDraft] = useDraft(job.id);
  const comments = written(useComments(job.id));
  const { tree, asked } = { tree: undefined, asked: undefined, ...job };
  const isOwn = draft?.asked === asked;
  const text = (isOwn && draft?.text) || '';
  const message = messageOf(text, comments, tree);
  return {
    text,
    message,
    comments,
    tree,
    isStarted: draft !== undefined,
    /** Words that were written to another plan or question. They are sent only once they have been taken over. */
    stray: isOwn ? '' : (draft?.text ?? ''),
    write: (words: string) => setDraft({ text: words, asked }),
    discard: () => setDraft(undefined),
    /** `tree` and `asked` have the server refuse a reply to something that the page no longer shows. */
    send: (more: { approvePlan?: boolean } = {}) =>
      run(async () => {
        await act(job, 'reply', { message: message || undefined, tree, asked, ...more });
        dropDraft(job.id, text);
        const isSent = (kept: Comment) => comments.some((sent) => isSamePlace(sent, kept) && sent.text === kept.text);
        editComments(job.id, (all) => all.filter((comment) => !isSent(comment)));
      }),
  };
}

interface ReplyFormProps {
  job: JobView;
  reply: Reply;
  isAnswer: boolean;
  isBusy: boolean;
}

export function ReplyForm({ job, reply, isAnswer, isBusy }: ReplyFormProps) {
  const { text, message, comments, tree, stray } = reply;
  const canSend = job.actions.reply && !isBusy && message !== '' && !stray;
  const submit = (event: Event) => {
    event.preventDefault();
    if (canSend) void reply.send();
  };
  if (stray) {
    return (
      <div class="reply">
        <p>You wrote this before the {job.actions.reply ? 'worker went on' : 'task went on'}. It was not sent.</p>
        <blockquote class="prose">{stray}</blockquote>
        <div class="buttons">
          {job.actions.reply && (
            <button type="button" onClick={() => reply.write(stray)}>
              Use it here
            </button>
          )}
          <button type="button" onClick={reply.discard}>
            Discard
          </button>
        </div>
      </div>
    );
  }
  return (
    <form class="reply" onSubmit={submit}>
      <textarea
        id={REPLY_FIELD}
        aria-label={`Message to ${job.provider}`}
        placeholder={isAnswer ? 'Your answer' : comments.length > 0 ? 'Anything else?' : 'What should change?'}
        rows={3}
        maxLength={100_000}
        value={text}
        onInput={(event) => reply.write(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (isSendKey(event)) submit(event);
          if (event.key === 'Escape') event.currentTarget.blur();
        }}
      />
      {comments.length > 0 && (
        <ul class="sent-along boxed-list" aria-label="Comments to send">
          {comments.map((comment) => (
            <li key={comment.fileId + comment.lineKey} class="with-button">
              <div>
                <code>{placeOf(comment, tree)}</code>
                <p class="prose">{comment.text}</p>
              </div>
              <button
                type="button"
                aria-label={`Remove the comment on ${placeOf(comment, tree)}`}
                onClick={() => editComments(job.id, (all) => all.filter((each) => !isSamePlace(each, comment)))}
              >
                Remove
              </button>
            </li>
          ))}
        </ul>
      )}
      <div class="buttons">
        <button type="submit" class="primary" disabled={!canSend}>
          {comments.length > 0 ? `Send with ${plural(comments.length, 'comment')}` : 'Send'}
        </button>
        {!isAnswer && (
          <button type="button" onClick={reply.discard}>
            {comments.length > 0 && !text ? 'Close' : 'Discard'}
          </button>
        )}
        {!job.actions.reply && <span class="muted">The {job.kind} takes no reply now. Your words are kept.</span>}
      </div>
    </form>
  );
}
