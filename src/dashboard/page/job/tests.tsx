import type { Tests as Found } from '../../../../ledger/findings.ts';
import { findingLine, testsLine } from '../../../base/test-words.ts';

/** The line that sums up the tests, and each test that there is something to say about. */
export function Tests({ tests }: { tests: Found }) {
  return (
    <>
      <p>
        <strong>{testsLine(tests)}</strong>
      </p>
      {tests.named.length > 0 && (
        <div class="commands">
          {tests.named.map((finding, index) => (
            <details key={index} open={index === 0}>
              <summary>{findingLine(finding)}</summary>
              <div class="versions">
                <Text label="Before" text={finding.before} />
                <Text label="After" text={finding.after} />
                <Text label={finding.what === 'altered' ? 'The old test says' : 'It says'} text={finding.message} />
              </div>
            </details>
          ))}
        </div>
      )}
    </>
  );
}

function Text({ label, text }: { label: string; text: string | undefined }) {
  if (!text) return null;
  return (
    <figure>
      <figcaption class="muted">{label}</figcaption>
      <pre>{text}</pre>
    </figure>
  );
}
