import type { Risk, SuiteRun } from '../../../ledger/evidence.ts';
import type { Finding } from '../../../ledger/findings.ts';
import { redact } from '../../base/redact.ts';
import { FINDINGS, testLabel } from '../../base/test-words.ts';
import { clip, oneLine, plural, printable } from '../../base/text.ts';
import { firstFew } from '../first-few.ts';
import type { Named } from './compare.ts';
import type { Weakening } from './later-checks.ts';

const KEPT_FINDINGS = 20;
const FAILING_OUTPUT_CHARS = 6000;

const WEAKENS: Partial<Record<Finding['what'], string>> = {
  altered: 'alters what a test expects',
  missing: 'leaves out a test that ran before',
  skipped: 'skips a test',
  emptied: 'takes every assertion out of a test',
  dropped: 'leaves out a test that failed in an earlier round',
  never_ran: 'adds a test that never ran',
};

export function risksOf(findings: Finding[], weakenings: Weakening[]): Risk[] {
  const labels = (what: string) => findings.filter((each) => each.what === what && !each.allowed).map(testLabel);
  const ofTests = Object.entries(WEAKENS).map(([kind, what]) => ({ what, names: labels(kind) }));
  const [red, flaky] = [labels('fails_on_base'), labels('flaky')];
  const risks = weakened([...ofTests.filter(({ names }) => names.length > 0), ...weakenings]);
  if (flaky.length > 0) {
    const detail = `With this change, and not without it, ${firstFew(flaky)} failed and then passed on another try.`;
    risks.push({ kind: 'flaky', detail });
  }
  if (red.length > 0) {
    risks.push({ kind: 'base_failing', detail: `What fails with this change fails without it too: ${firstFew(red)}.` });
  }
  return risks;
}

export function weakened(found: Weakening[]): Risk[] {
  const sentences = found.map(
    ({ what, names }, index) =>
      `${index ? 'It' : 'The change'} ${what}${names.length > 0 ? ': ' : ''}${firstFew(names)}.`,
  );
  return found.length > 0 ? [{ kind: 'checks_weakened', detail: sentences.join(' ') }] : [];
}

/** Names the tests that the change is to blame for, with their own messages, and leaves out the base's. */
export function failureText({ detail }: SuiteRun, findings: Finding[]): Partial<SuiteRun> {
  const own = findings.filter(({ what }) => what === 'failed');
  if (own.length === findings.filter(({ what }) => /^(fail|flaky)/.test(what)).length) return {};
  if (own.length === 0) {
    const why =
      'The tests that failed are not the fault of this change, but the suite did not pass in full without them';
    return {
      detail: `${detail} ${why}: no test passed, something crashed or is missing, or the suite stops at a failure.`,
    };
  }
  const room = Math.max(400, FAILING_OUTPUT_CHARS / own.length);
  const messages = own.map((test) => `${testLabel(test)}\n${clip(test.message ?? '', room)}`).join('\n\n');
  return {
    detail: `${plural(own.length, 'test')} failed: ${firstFew(own.map(testLabel))}.`,
    failingOutput: clip(messages, FAILING_OUTPUT_CHARS),
  };
}

/** Counts all findings and keeps the gravest. They quote the change, which can hold anything. */
export function forLedger(findings: Finding[], added: Named[]) {
  const order = Object.keys(FINDINGS);
  const counts: Partial<Record<Finding['what'], number>> = {};
  for (const { what } of findings) counts[what] = (counts[what] ?? 0) + 1;
  const quote = (text: string | undefined) => text && clip(printable(redact(dedent(text))), 800);
  const named = findings
    .toSorted(
      (a, b) => Number(a.allowed ?? 0) - Number(b.allowed ?? 0) || order.indexOf(a.what) - order.indexOf(b.what),
    )
    .slice(0, KEPT_FINDINGS)
    .map(({ message, before, after, ...rest }) => {
      return { ...rest, ...nameForLedger(rest), message: quote(message), before: quote(before), after: quote(after) };
    });
  return { counts, named, newTests: added.length > 0 ? added.slice(0, KEPT_FINDINGS).map(nameForLedger) : undefined };
}

function nameForLedger({ file, name }: Named): Named {
  const shown = (text: string) => clip(oneLine(redact(text)), 200);
  return { file: shown(file), name: shown(name) };
}

function dedent(text: string): string {
  return text.replace(new RegExp(`^${/^[ \t]*/.exec(text)?.[0]}`, 'gm'), '');
}
