import type { SuiteRun } from '../../ledger/evidence.ts';

const INFERRED =
  'There is no .dev-triangle/verify.json, so the suite was inferred. `dev-triangle init` writes it down.';
const NO_SUITE =
  'This repository has no suite, so the change cannot be verified unless it brings one. ' +
  'Run `dev-triangle init`, and commit the file.';

export function suiteWarnings(suite: SuiteRun['suite']): string[] {
  if (!suite) return [NO_SUITE];
  return suite.source === 'inferred' ? [INFERRED] : [];
}

/** A task's base may have gained a suite since the task was made, so the one that ran has the last word. */
export function withoutStaleWarnings(warnings: string[], suite: SuiteRun['suite']): string[] {
  if (!suite) return warnings;
  return warnings.flatMap((warning) => ([NO_SUITE, INFERRED].includes(warning) ? suiteWarnings(suite) : warning));
}
