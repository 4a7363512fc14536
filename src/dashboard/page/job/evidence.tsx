import type { ComponentChildren } from 'preact';
import type { Finding } from '../../../../ledger/findings.ts';
import { plural } from '../../../base/plural.ts';
import { findingLine, testLabel, testsLine } from '../../../base/test-words.ts';
import type { RoundView, TaskView } from '../../api/job.ts';
import { Icon, Paragraph, Sentence } from '../parts/basics.tsx';
import { MachinePanel } from '../parts/panels.tsx';
import { REASON_LABELS } from '../words.ts';
import { diffHref } from './diff/address.ts';
import { type Mark, toneOf } from './diff/marks.ts';
import { OfRound, Outcome } from './rounds.tsx';

interface FindingsProps extends Pick<RoundView, 'tests' | 'risks'> {
  marks: Mark[];
  hrefOf(mark: Mark): string;
  /** Given where the diff is on the page already. There, the details are beside the code and start folded here. */
  goTo?(mark: Mark): void;
}

interface EvidenceProps {
  task: TaskView;
  round: RoundView;
  marks: Mark[];
  goTo(mark: Mark): void;
}

/** Above a diff: what the checks found out about exactly that change. */
export function Evidence({ task, round, marks, goTo }: EvidenceProps) {
  const aside = (
    <OfRound task={task} round={round.round}>
      <Outcome {...round} />
    </OfRound>
  );
  const hrefOf = ({ key }: Mark) => diffHref(task.id, { tree: round.tree, mark: key });
  return (
    <MachinePanel title="Evidence" aside={aside}>
      <Findings {...round} marks={marks} hrefOf={hrefOf} goTo={goTo} />
      {!round.tests?.failed && round.outcome !== 'passed' && (
        <Paragraph class="prose" text={round.detail ?? 'No check of this change has finished.'} />
      )}
    </MachinePanel>
  );
}

/** The line that sums up the tests, each test that there is something to say about, and the risks, linked to their lines. */
export function Findings({ tests, risks, marks, hrefOf, goTo }: FindingsProps) {
  const link = (mark: Mark, label: ComponentChildren) => (
    <a
      key={mark.key}
      href={hrefOf(mark)}
      onClick={(event) => {
        if (!goTo) return;
        event.preventDefault();
        goTo(mark);
      }}
    >
      {label}
    </a>
  );
  const linkTo = (key: string, label: string) =>
    marks.filter((mark) => mark.key === key).map((mark) => link(mark, label));
  const { named = [], newTests = [], added = 0 } = tests ?? {};
  const unnamed = Object.values(tests?.counts ?? {}).reduce((sum, count) => sum + count, 0) - named.length;
  return (
    <>
      {tests && (
        <p>
          <strong>{testsLine(tests)}</strong>
        </p>
      )}
      {named.length + newTests.length > 0 && (
        <div class="commands boxed-list">
          {named.map((finding, index) => (
            <details key={index} open={index === 0 && !goTo}>
              <summary>
                <span class={`mark ${toneOf(finding)}`}>
                  <Icon name={toneOf(finding)} />
                </span>
                <span class="finding">{findingLine(finding)}</span>
              </summary>
              <Versions {...finding} />
              <p class="places">{linkTo(`test-${index}`, 'Show it in the diff')}</p>
            </details>
          ))}
          {newTests.length > 0 && (
            <details>
              <summary>
                <span class="mark good">
                  <Icon name="good" />
                </span>
                <span class="finding">{plural(added, 'new test')}</span>
              </summary>
              <ul class="new-tests">
                {newTests.map((test, index) => (
                  <li key={index}>{linkTo(`new-${index}`, testLabel(test))[0] ?? testLabel(test)}</li>
                ))}
                {added > newTests.length && <li class="muted">and {added - newTests.length} more</li>}
              </ul>
            </details>
          )}
        </div>
      )}
      {unnamed > 0 && <p class="muted">The gravest are named. The log has the other {unnamed}.</p>}
      {risks.map(({ kind, detail }, index) => (
        <div key={index} class="notice attention">
          <strong>{REASON_LABELS[kind]}.</strong> <Sentence text={detail} />
          <p class="places">
            {marks.filter((mark) => mark.risks.includes(index)).map((mark) => link(mark, placeName(mark)))}
          </p>
        </div>
      ))}
    </>
  );
}

function placeName({ file, line, test }: Mark): string {
  return test ? testLabel({ file: file.path, name: test }) : line ? `${file.path}:${line}` : file.path;
}

function Versions({ what, before, after, message }: Finding) {
  const texts = { Before: before, After: after, [what === 'altered' ? 'The old test says' : 'It says']: message };
  return (
    <div class="versions">
      {Object.entries(texts)
        .filter(([, text]) => text)
        .map(([label, text]) => (
          <figure key={label}>
            <figcaption class="muted">{label}</figcaption>
            <pre>{text}</pre>
          </figure>
        ))}
    </div>
  );
}
