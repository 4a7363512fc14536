import { keep, recall, useStored } from '../stored.ts';

const QUOTED_CHARS = 200;

export interface Comment {
  /** The version of the file and the line in it that the comment stands under. */
  fileId: string;
  lineKey: string;
  path: string;
  line: number;
  isRemoved: boolean;
  code: string;
  /** The change that was on the screen. */
  tree: string;
  text: string;
}

/** Words for the worker, and the id of the plan or question that they were written to. */
export interface Draft {
  text: string;
  asked?: string;
}

export const REPLY_FIELD = 'reply';

export function useDraft(jobId: string) {
  return useStored<Draft>(`draft:${jobId}`);
}

/** Forgets the draft if it is what was `sent`. More may have been written meanwhile, here or in another tab. */
export function dropDraft(jobId: string, sent: string): void {
  if (recall<Draft>(`draft:${jobId}`)?.text === sent) keep(`draft:${jobId}`, undefined);
}

/** Brings up the form for a reply, from anywhere on the page. */
export function openReply({ id, asked }: { id: string; asked?: string }): void {
  keep(`draft:${id}`, recall(`draft:${id}`) ?? { text: '', asked });
  requestAnimationFrame(() => document.getElementById(REPLY_FIELD)?.focus());
}

export function useComments(jobId: string): Comment[] {
  return useStored<Comment[]>(`comments:${jobId}`)[0] ?? [];
}

/** Works on what is stored at this moment, so that a comment from another tab is not written over. */
export function editComments(jobId: string, edit: (comments: Comment[]) => Comment[]): void {
  const edited = edit(recall<Comment[]>(`comments:${jobId}`) ?? []);
  keep(`comments:${jobId}`, edited.length > 0 ? edited : undefined);
}

export function isSamePlace(a: Comment, b: Pick<Comment, 'fileId' | 'lineKey'>): boolean {
  return a.fileId === b.fileId && a.lineKey === b.lineKey;
}

export function written(comments: Comment[]): Comment[] {
  return comments.filter(({ text }) => text.trim()).toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
}

/** Such as "src/sum.js:3", with a warning where that number is not one of the file as it stands in `tree`. */
export function placeOf(comment: Comment, tree: string | undefined): string {
  const remarks = [comment.isRemoved && 'a removed line', comment.tree !== tree && 'in another version of the change'];
  const remark = remarks.filter(Boolean).join(', ');
  return `${comment.path.replaceAll('\n', ' ')}:${comment.line}${remark && ` (${remark})`}`;
}

/** One message of the reply's own words and every comment, each under its place and its line of code. */
export function messageOf(text: string, comments: Comment[], tree: string | undefined): string {
  const parts = written(comments).map(
    (comment) => `${placeOf(comment, tree)}\n> ${comment.code.trim().slice(0, QUOTED_CHARS)}\n\n${comment.text.trim()}`,
  );
  return [text.trim(), parts.length > 0 && 'Comments on lines of your change:', ...parts].filter(Boolean).join('\n\n');
}
