import { useEffect, useMemo, useState } from 'preact/hooks';
import { plural } from '../../../base/plural.ts';
import type { DiffView } from '../../api/diff/diffs.ts';
import type { RoundView, TaskView } from '../../api/job.ts';
import { withQuery } from '../api.ts';
import { usageText } from '../format.ts';
import { Paragraph, Problem, Sentence, Status } from '../parts/basics.tsx';
import { Facts } from '../parts/panels.tsx';
import { jobHref } from '../route.ts';
import { markSeen } from '../seen.ts';
import { REASON_LABELS } from '../words.ts';
import { act, useJobRequest } from './action.ts';
import { diffHref, filesPath } from './diff/address.ts';
import { File } from './diff/file.tsx';
import { isSmall } from './diff/files.tsx';
import { marksOf } from './diff/marks.ts';
import { DiffStat } from './diff/stat.tsx';
import { Failed } from './failed.tsx';
import { useFetch } from './use-fetch.ts';

/** Enough to compare two ways of solving a task. The rest is in each attempt's own diff. */
const FILES_SIDE_BY_SIDE = 20;

type Attempt = NonNullable<TaskView['attempts']>[number];

/** A column for each attempt, with why one won and the way to take another. */
export function Attempts({ task, withDiffs = false }: { task: TaskView; withDiffs?: boolean }) {
  const { id, attempts = [], choice, changes, choosable } = task;
  const { run, isBusy, error } = useJobRequest(task);
  return (
    <section class={`stack ${withDiffs ? 'wide' : ''}`} aria-label="Attempts">
      <p class="notice quiet">
        <Sentence text={choice ?? 'No attempt has been chosen.'} />{' '}
        {!withDiffs && changes.length > 0 && <a href={jobHref(id, 'attempts')}>Compare their changes</a>}
      </p>
      {error && <Problem>{error}</Problem>}
      <div class="attempts">
        {attempts.map((attempt) => {
          const { number, diff } = attempt;
          const round = changes.findLast((change) => change.attempt === number);
          return (
            <article key={number} class="attempt" aria-label={`Attempt ${number}`}>
              <div class={`panel ${attempt.chosen ? 'chosen' : ''}`}>
                <Summary {...attempt} />
                <p class="attempt-links">
                  {diff && <a href={diffHref(id, { tree: diff.tree })}>Diff</a>}
                  <a href={withQuery(jobHref(id, 'log'), { attempt: number })}>Log</a>
                  {choosable.includes(number) && (
                    <button
                      type="button"
                      class="end"
                      disabled={isBusy}
                      onClick={() => run(() => act(task, 'reply', { attempt: number, tree: diff?.tree }))}
                    >
                      Choose attempt {number}
                    </button>
                  )}
                </p>
              </div>
              {withDiffs && round && <Change jobId={id} newest={round} />}
            </article>
          );
        })}
      </div>
    </section>
  );
}

function Summary({ number, worker, chosen, status, reason, detail, diff, tests, risks, verdict, ...rest }: Attempt) {
  const rows = {
    Change: diff && (
      <>
        {plural(diff.files, 'file')} <DiffStat {...diff} />
      </>
    ),
    Tests: tests,
    Risks: risks?.map((kind) => REASON_LABELS[kind]).join(', '),
    Verifier: verdict && <span class="pill claim">Says {verdict}</span>,
    Rounds: rest.rounds,
    Usage: usageText(rest.usage),
  };
  return (
    <>
      <header>
        <h2>
          {number}. {worker}
        </h2>
        {chosen && <span class="pill active">Chosen</span>}
        <span class="end">
          <Status kind="task" status={status} reason={reason} />
        </span>
      </header>
      <Facts rows={rows} />
      {detail && <Paragraph class="prose muted" text={detail} />}
    </>
  );
}

function Change({ jobId, newest }: { jobId: string; newest: RoundView }) {
  // As in the diff's tab, the change that was opened stays, so that a later one is never taken for read.
  const [opened] = useState(newest);
  const round = newest.tree === opened.tree ? newest : opened;
  const { tree } = round;
  const { data, error, retry } = useFetch<DiffView>(filesPath(jobId, { tree }));
  const files = data?.files ?? [];
  const left = files.length - FILES_SIDE_BY_SIDE;
  const marks = useMemo(() => marksOf(files, round), [data, round]);
  useEffect(() => {
    if (data && left <= 0) markSeen(jobId, tree);
  }, [data]);
  return (
    <div class="review">
      {round !== newest && (
        <p class="notice attention">
          The attempt has a newer change. <a href={diffHref(jobId, { tree: newest.tree })}>Open it</a>
        </p>
      )}
      {error && <Failed message={error.message} retry={retry} />}
      {files.slice(0, FILES_SIDE_BY_SIDE).map((file) => (
        <File
          key={file.id}
          {...{ jobId, file }}
          isKept={isSmall(files)}
          source={filesPath(jobId, { tree }, file.id)}
          marks={marks.filter((mark) => mark.file === file)}
        />
      ))}
      {left > 0 && <a href={diffHref(jobId, { tree })}>{plural(left, 'more file')}</a>}
    </div>
  );
}
