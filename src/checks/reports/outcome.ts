import type { SuiteRun } from '../../../ledger/evidence.ts';
import { clip, plural, tail } from '../../base/text.ts';
import { VERIFY_PATH } from '../suites/verify-file.ts';
import { withoutForeignFrames } from './findings.ts';
import type { Gap, Test, TestList } from './test-list.ts';

const NAMED_TESTS = 3;
const OUTPUT_CHARS = 4000;
const GAPS: Record<Gap['kind'], string> = {
  load_failed: 'failed to load',
  ended_early: 'ended before every test had run',
  error: 'failed outside any test',
  no_report: 'left no report',
};

type Outcome = Pick<SuiteRun, 'outcome' | 'detail' | 'failingOutput'>;

/**
 * A list can add a failure, and never overrules an exit code. `byExitCode` is what the last command that failed came
 * to, and `foundNothing` tells for each command whether its output says that it ran no test.
 */
export function outcomeOf(list: TestList, byExitCode: Outcome | undefined, foundNothing: boolean[]): Outcome {
  if (byExitCode?.outcome === 'could_not_check') return byExitCode;
  const failure = failureIn(list, byExitCode) ?? byExitCode;
  if (failure) return failure;
  const passedUnlisted = list.commands.some(({ evidence }, index) => evidence === 'exit_code' && !foundNothing[index]);
  if (passedUnlisted || list.tests.some(({ outcome }) => outcome === 'passed')) return { outcome: 'passed' };
  const detail =
    list.tests.length > 0
      ? 'The suite skipped every test. Let at least one of them run.'
      : `The suite found no tests to run. Add a test, or name another check in ${VERIFY_PATH}.`;
  return { outcome: 'no_checks', detail };
}

function failureIn({ tests, gaps, commands }: TestList, byExitCode: Outcome | undefined): Outcome | undefined {
  const failedOtherwise = commands.some((command) => command.failedOtherwise);
  const failed = tests.filter(({ outcome }) => outcome === 'failed');
  const broken = gaps.filter(({ kind }) => kind !== 'no_report');
  if (failed.length + broken.length === 0) return undefined;
  const names = failed.slice(0, NAMED_TESTS).map(({ name }) => clip(name, 120));
  const more = failed.length > NAMED_TESTS ? ` and ${failed.length - NAMED_TESTS} more` : '';
  const sentences = [
    ...(failed.length > 0 ? [`${plural(failed.length, 'test')} failed: ${names.join(', ')}${more}.`] : []),
    ...broken.slice(0, 1).map(({ file, kind }) => `${file ? `\`${clip(file, 120)}\`` : 'The run'} ${GAPS[kind]}.`),
    ...(failedOtherwise && byExitCode?.detail ? [byExitCode.detail] : []),
  ];
  const messages = [
    ...failed.map(describe),
    ...broken.map(({ file, message }) => [file, message].filter(Boolean).join('\n')),
  ];
  const rest =
    failedOtherwise || broken.length > 0 || !failed[0]?.message
      ? tail(withoutForeignFrames(byExitCode?.failingOutput ?? ''), OUTPUT_CHARS / 2)
      : '';
  return {
    outcome: 'checks_failed',
    detail: sentences.join(' '),
    failingOutput: `${clip(messages.join('\n\n'), OUTPUT_CHARS - rest.length)}\n\n${rest}`.trim(),
  };
}

function describe({ file, line, name, message = '' }: Test): string {
  return `${name}${file && ` (${file}${line ? `:${line}` : ''})`}\n${message}`.trim();
}
