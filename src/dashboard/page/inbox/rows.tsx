import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../../base/plural.ts';
import type { Row } from '../../api/list.ts';
import { Ago, Sentence, Status } from '../parts/basics.tsx';
import { jobHref } from '../route.ts';
import { startPass } from './next.ts';
import { PutRightButton, PutRightDialog } from './put-right.tsx';

interface SectionProps<Job> {
  name: string;
  jobs: Job[];
  /** Opening one of its rows starts a pass through all that need you. */
  isInbox?: boolean;
  aside?: ComponentChildren;
  /** What stands before a row, and below its title. */
  lead?(job: Job): ComponentChildren;
  note?(job: Job): ComponentChildren;
  more?: ComponentChildren;
}

export function Section<Job extends Row>({ name, jobs, isInbox, aside, lead, note, more }: SectionProps<Job>) {
  const [puttingRight, setPuttingRight] = useState<Row>();
  const hasButtons = jobs.some(({ task }) => task?.commit || task?.canRetry);
  const onOpen = () => startPass(isInbox ? jobs.map(({ id }) => id) : []);
  return (
    <>
      {jobs.length > 0 && (
        <section class={isInbox ? 'group inbox' : 'group'} aria-label={name}>
          <header>
            <h2>{name}</h2>
            {aside}
          </header>
          <ul class="rows boxed-list">
            {jobs.map((job) => (
              <li key={job.id} class="job">
                {lead && <span class="lead">{lead(job)}</span>}
                <JobLink job={job} note={note?.(job)} onOpen={onOpen} />
                {hasButtons && (
                  <span class="trail">
                    <PutRightButton job={job} onClick={() => setPuttingRight(job)} />
                  </span>
                )}
              </li>
            ))}
            {more && <li class="more">{more}</li>}
          </ul>
        </section>
      )}
      {puttingRight && (
        <PutRightDialog
          job={puttingRight}
          now={jobs.find(({ id }) => id === puttingRight.id)}
          onClose={() => setPuttingRight(undefined)}
        />
      )}
    </>
  );
}

function JobLink({ job, note, onOpen }: { job: Row; note: ComponentChildren; onOpen(): void }) {
  return (
    <a class="row" href={jobHref(job.id)} onClick={onOpen}>
      <Status kind={job.kind} status={job.status} reason={job.reason} />
      <span class="title">{job.title || job.id}</span>
      <span class="meta">
        {job.repository && <span title={job.repoPath}>{job.repository}</span>}
        <span>{job.kind === 'task' ? job.provider : `${job.provider} ${job.kind}`}</span>
        {job.by && <span>{job.by}</span>}
      </span>
      <Ago at={job.updatedAt} />
      {(note || job.lack) && (
        <span class="gist">
          {job.lack && (
            <span class="mark attention">
              <Sentence text={job.lack} />
            </span>
          )}
          {note}
        </span>
      )}
    </a>
  );
}

/** The size of a task's change, and why it waits or else what its tests showed. */
export function Gist({ job: { task } }: { job: Row }) {
  if (!task) return null;
  const { diff, detail, tests, warnings } = task;
  return (
    <>
      {diff && diff.files > 0 && (
        <span>
          {plural(diff.files, 'file')} <span class="mark good">+{diff.insertions}</span>{' '}
          <span class="mark bad">−{diff.deletions}</span>
        </span>
      )}
      {warnings.length > 0 && <span class="mark attention">{plural(warnings.length, 'warning')}</span>}
      {(detail ?? tests) && <span>{detail ?? tests}</span>}
    </>
  );
}
