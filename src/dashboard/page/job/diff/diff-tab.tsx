import { useCallback, useEffect, useMemo, useState } from 'preact/hooks';
import { plural } from '../../../../base/plural.ts';
import type { DiffView } from '../../../api/diff/diffs.ts';
import type { JobView, RoundView, TaskView } from '../../../api/job.ts';
import type { Route } from '../../route.ts';
import { hasSeen, markSeen } from '../../seen.ts';
import { keep, recall, useStored } from '../../stored.ts';
import { openReply, useComments, written } from '../drafts.ts';
import { Evidence } from '../evidence.tsx';
import { Failed } from '../failed.tsx';
import { currentRound } from '../rounds.tsx';
import { useFetch } from '../use-fetch.ts';
import { diffHref, filesPath } from './address.ts';
import { Files } from './files.tsx';
import { useDiffKeys } from './keys.ts';
import { type Mark, marksOf } from './marks.ts';
import type { Visit } from './notes.tsx';
import { Picker, roundName } from './picker.tsx';

const NARROW = '(width < 55rem)';

export function DiffTab({ job, query }: { job: JobView; query: Route['query'] }) {
  const { id } = job;
  const task = job.kind === 'task' ? job : undefined;
  const tree = useShownTree(task, query.tree);
  const compared = { tree, since: query.since };
  const round = task && roundOfTree(task, tree);
  const { data, error, retry } = useFetch<DiffView>(task && !tree ? undefined : filesPath(id, compared));
  const files = data?.files;
  const judged = JSON.stringify(round);
  const marks = useMemo(() => (files && round ? marksOf(files, round) : []), [files, judged]);
  const [visit, setVisit] = useState<Visit>();
  const goTo = ({ file, key }: Mark) => setVisit({ fileId: file.id, mark: key });
  const [viewed, setViewed] = useViewed(id);
  const [prefersSplit = false, setSplit] = useStored<boolean>('diff:split');
  const isNarrow = useMedia(NARROW);
  const unsent = written(useComments(id)).length;
  useDiffKeys();

  useEffect(() => {
    if (files && tree && (!query.since || hasSeen(id, query.since))) markSeen(id, tree);
    const mark = marks.find(({ key }) => key === query.mark);
    if (mark) goTo(mark);
  }, [files, query.mark]);

  if (task && !tree) return <p class="empty">There is no change to show.</p>;
  const takesComments = job.actions.reply || job.group === 'running';
  return (
    <div class="review wide stack">
      {task && round && <Whose task={task} round={round} since={roundOfTree(task, query.since)} />}
      {task && round && <Evidence task={task} round={round} marks={marks} goTo={goTo} />}
      <div class="review-bar">
        {task && <Picker task={task} shown={round} compared={compared} />}
        {files && (
          <span class="muted">
            {files.filter((file) => viewed.has(file.id)).length} of {files.length} viewed
          </span>
        )}
        <p class="review-keys muted end">
          <kbd>j k</kbd> line <kbd>n p</kbd> file <kbd>c</kbd> comment <kbd>v</kbd> viewed
        </p>
        <div class="buttons">
          {!isNarrow && (
            <button type="button" data-key="s" aria-pressed={prefersSplit} onClick={() => setSplit(!prefersSplit)}>
              Side by side
            </button>
          )}
          {unsent > 0 && (
            <button type="button" class="primary" disabled={!job.actions.reply} onClick={() => openReply(job)}>
              Send {plural(unsent, 'comment')}…
            </button>
          )}
        </div>
      </div>
      {error && <Failed message={error.message} retry={retry} />}
      {files?.length === 0 && <p class="empty">There is no change to show.</p>}
      {files && files.length > 0 && (
        <Files
          {...{ compared, files, marks, viewed, setViewed, isNarrow, visit, setVisit }}
          jobId={id}
          commentOn={takesComments ? tree : undefined}
          isSplit={prefersSplit && !isNarrow}
        />
      )}
    </div>
  );
}

/** The change that was there when the diff was opened stays on the screen until another is asked for. */
function useShownTree(task: TaskView | undefined, asked: string | undefined): string | undefined {
  const first = useMemo(() => asked ?? task?.tree, [asked, task?.tree === undefined]);
  const wasMovedToLand = task && /^(LANDING|LANDED|PR_OPENED)$/.test(task.status) && !roundOfTree(task, first);
  return wasMovedToLand ? task.tree : first;
}

function roundOfTree({ changes }: TaskView, tree: string | undefined): RoundView | undefined {
  const same = changes.filter((change) => change.tree === tree);
  return same.findLast(({ isTaken }) => isTaken) ?? same.at(-1);
}

/** Says so when the screen shows anything but the whole of the change that would land. */
function Whose({ task, round, since }: { task: TaskView; round: RoundView; since?: RoundView }) {
  const isCurrent = round === currentRound(task);
  const remarks = [
    !isCurrent && `${roundName(task, round)} is not the task's present change.`,
    since && `This is only what round ${round.round} changed since round ${since.round}.`,
    since &&
      since.base !== round.base &&
      `${task.branch} moved between the two, so some of these lines may be its own.`,
    isCurrent &&
      round.round < task.rounds &&
      `This is round ${round.round}. Round ${task.rounds} has no change of its own.`,
  ].filter(Boolean);
  if (remarks.length === 0) return null;
  return (
    <p class="notice quiet">
      {remarks.join(' ')}{' '}
      {(!isCurrent || since) && <a href={diffHref(task.id, { tree: task.tree })}>Show the whole present change</a>}
    </p>
  );
}

/** A mark is of one version of a file, so it lasts through later rounds exactly while that file stays the same. */
function useViewed(jobId: string) {
  const key = `viewed:${jobId}`;
  const setViewed = useCallback(
    (fileId: string, isViewed: boolean) => {
      const others = (recall<string[]>(key) ?? []).filter((each) => each !== fileId);
      keep(key, isViewed ? [...others, fileId] : others);
    },
    [key],
  );
  return [new Set(useStored<string[]>(key)[0]), setViewed] as const;
}

function useMedia(query: string): boolean {
  const [matches, setMatches] = useState(() => matchMedia(query).matches);
  useEffect(() => {
    const stop = new AbortController();
    matchMedia(query).addEventListener('change', (event) => setMatches(event.matches), stop);
    return () => stop.abort();
  }, [query]);
  return matches;
}
