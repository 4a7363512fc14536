import type { ComponentChildren } from 'preact';
import { plural } from '../../../base/plural.ts';
import { testsLine } from '../../../base/test-words.ts';
import type { RoundView, TaskView } from '../../api/job.ts';
import { Badge } from '../parts/basics.tsx';
import { Panel } from '../parts/panels.tsx';
import { REASON_LABELS } from '../words.ts';
import { diffHref } from './diff/address.ts';
import { DiffStat } from './diff/stat.tsx';

/** The round whose change would land. */
export function currentRound({ changes }: TaskView): RoundView | undefined {
  return changes.findLast(({ isTaken }) => isTaken);
}

/** The end of a panel's header. It names the round of the content, once there is more than one that it could be. */
export function OfRound({ task, round, children }: { task: TaskView; round?: number; children?: ComponentChildren }) {
  return (
    <span class="end aside">
      {task.rounds > 1 && round ? <span class="pill">Round {round}</span> : null}
      {children}
    </span>
  );
}

export function Outcome({ outcome, risks }: Pick<RoundView, 'outcome' | 'risks'>) {
  if (!outcome) return <Badge tone="quiet">Not checked</Badge>;
  const verdict = risks.find(({ kind }) => kind === 'base_failing' && outcome === 'passed')?.kind ?? outcome;
  const tone = verdict === 'passed' ? 'good' : verdict === 'checks_failed' ? 'bad' : 'attention';
  return <Badge tone={tone}>{verdict === 'passed' ? 'Passed' : REASON_LABELS[verdict]}</Badge>;
}

export function EarlierRounds({ task }: { task: TaskView }) {
  const earlier = task.changes.filter(({ isTaken }) => isTaken).slice(0, -1);
  if (earlier.length === 0) return null;
  return (
    <Panel title="Earlier rounds">
      {earlier.reverse().map((each) => (
        <div key={each.round} class="earlier-round">
          <p class="meta">
            <a href={diffHref(task.id, { tree: each.tree })}>Round {each.round}</a>
            <span>
              {plural(each.files, 'file')} <DiffStat {...each} />
            </span>
            <Outcome {...each} />
            {each.review?.verdict && <span class="pill claim">Verifier said {each.review.verdict}</span>}
          </p>
          {each.tests && <p class="muted">{testsLine(each.tests)}</p>}
        </div>
      ))}
    </Panel>
  );
}
