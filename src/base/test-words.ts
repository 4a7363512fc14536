/** How every face speaks of tests. In a file without Node's modules, because the dashboard's page uses it too. */

/** What can be found of a test, gravest first. Each reads after a number or a name. */
export const FINDINGS = {
  failed: 'failed',
  altered: 'with other expectations',
  missing: 'missing',
  skipped: 'newly skipped',
  emptied: 'with no assertion left',
  dropped: 'dropped after failing',
  never_ran: 'never ran',
  flaky: 'flaky with the change',
  edited_after_failing: 'edited after failing',
  checks_less: 'checking less',
  fails_on_base: 'failing on the base too',
  flaky_on_base: 'flaky on the base too',
};

interface Counted {
  by: 'test' | 'exit_code';
  passed: number;
  added: number;
  failWithoutChange?: number;
  renamed: number;
  counts: Partial<Record<string, number>>;
}

/** Such as "212 passed · 3 new, which fail without the change · 1 renamed". */
export function testsLine({ by, passed, added, failWithoutChange, renamed, counts }: Counted): string {
  const counted = (count: number | undefined, words: string) =>
    count ? `${count.toLocaleString('en-US')} ${words}` : [];
  return [
    by === 'test' ? `${passed.toLocaleString('en-US')} passed` : 'Evidence by exit code',
    counted(added, `new${withoutChange(added, failWithoutChange)}`),
    counted(renamed, 'renamed'),
    ...Object.entries(FINDINGS).map(([what, words]) => counted(counts[what], words)),
  ]
    .flat()
    .join(' · ');
}

function withoutChange(added: number, failing: number | undefined): string {
  if (failing === undefined) return '';
  if (failing === 0) return `, which ${added === 1 ? 'passes' : 'pass'} without the change too`;
  return `, ${failing === added ? '' : `${failing} of `}which ${failing === 1 ? 'fails' : 'fail'} without the change`;
}

export function testLabel({ file, name }: { file: string; name: string }): string {
  return file && file !== name ? `${name} (${file})` : name;
}

/** Such as "clamps (test/clamp.test.js): missing". */
export function findingLine(finding: {
  what: keyof typeof FINDINGS;
  file: string;
  name: string;
  allowed?: boolean;
}): string {
  return `${testLabel(finding)}: ${FINDINGS[finding.what]}${finding.allowed ? ', as the task allows' : ''}`;
}
