import { useLayoutEffect, useRef } from 'preact/hooks';
import type { JobView } from '../../api/job.ts';
import { jobPath, type Query, withQuery } from '../api.ts';
import { size } from '../format.ts';
import { Select } from '../parts/fields.tsx';
import { jobHref, replaceRoute } from '../route.ts';
import { Failed } from './failed.tsx';
import { useLog } from './use-log.ts';

/** Attempts that compete print at the same time, so each has a log of its own. */
export function JobLog({ job, attempt }: { job: JobView; attempt?: string }) {
  const attempts = (job.kind === 'task' && job.attempts) || [];
  const shown =
    attempts.find(({ number }) => `${number}` === attempt) ?? attempts.find(({ chosen }) => chosen) ?? attempts[0];
  const path = withQuery(jobPath(job.id, 'log'), { attempt: shown?.number });
  return (
    <>
      {shown && (
        <Select
          class="log-choice"
          label="Attempt"
          value={`${shown.number}`}
          options={attempts.map(({ number, worker }) => [`${number}`, `Attempt ${number}: ${worker}`] as const)}
          onChange={(attempt) => replaceRoute(withQuery(jobHref(job.id, 'log'), { attempt }))}
        />
      )}
      <Log key={path} path={path} label="Log" isLive={job.group === 'running'} />
    </>
  );
}

export function Log({ path, label, isLive }: { path: string; label: string; isLive: boolean }) {
  const { pages, error, retry, isFollowing, setFollowing, turnTo } = useLog(path, isLive);
  const view = useRef<HTMLPreElement>(null);
  /** Which end of a page that was turned to should be in view. */
  const arriveAt = useRef<'top' | 'bottom'>('bottom');
  useLayoutEffect(() => {
    view.current?.scrollTo(0, isFollowing || arriveAt.current === 'bottom' ? view.current.scrollHeight : 0);
  }, [pages]);

  const start = pages?.[0]?.offset ?? 0;
  const { endOffset = 0, totalBytes = 0 } = pages?.at(-1) ?? {};
  const isAtEnd = endOffset >= totalBytes;
  const isPartial = start > 0 || !isAtEnd;
  const turn = (name: string, query: Query, isPossible: boolean) => (
    <button
      type="button"
      disabled={!isPossible}
      onClick={() => {
        arriveAt.current = 'before' in query ? 'bottom' : 'top';
        void turnTo(query);
      }}
    >
      {name}
    </button>
  );
  const follow = () => {
    setFollowing(true);
    view.current?.scrollTo(0, view.current.scrollHeight);
  };
  // Scrolling up holds the text still, so that it can be read.
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: HTMLElement }) => {
    if (isLive && scrollHeight - scrollTop - clientHeight > 40) setFollowing(false);
  };

  return (
    <div class="log">
      {(isPartial || isLive || !isFollowing) && (
        <div class="log-bar">
          <span class="muted">
            {isPartial ? `${size(start)} to ${size(endOffset)} of ${size(totalBytes)}` : size(totalBytes)}
          </span>
          <div class="buttons end">
            {isPartial && turn('Start', { offset: 0 }, start > 0)}
            {isPartial && turn('Earlier', { before: start }, start > 0)}
            {isPartial && turn('Later', { offset: endOffset }, !isAtEnd)}
            <button type="button" disabled={isFollowing} onClick={follow}>
              {isLive ? (isFollowing ? 'Following' : 'Follow') : 'End'}
            </button>
          </div>
        </div>
      )}
      {error && <Failed message={error} retry={retry} />}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard has to be able to scroll it */}
      <pre ref={view} role="log" aria-live="off" aria-label={label} tabIndex={0} onScroll={onScroll}>
        {pages && totalBytes === 0 ? (
          <span class="muted">{isLive ? 'Nothing has been printed yet.' : 'There is no output.'}</span>
        ) : (
          pages?.map(({ offset, text }) => <span key={offset}>{text}</span>)
        )}
      </pre>
    </div>
  );
}
