import type { Confinement } from '../../ledger/common.ts';
import type { TaskRecord } from '../../ledger/task.ts';

const MAX_NOTICES = 4;

/** Several runs were sandboxed only if each was. Undefined when none has ended. */
export function together(...runs: (Confinement | undefined)[]): Confinement | undefined {
  const known = runs.filter((run) => run !== undefined);
  if (known.length === 0) return undefined;
  const notices = [...new Set(known.flatMap((run) => run.notices ?? []))].slice(-MAX_NOTICES);
  return { sandboxed: known.every((run) => run.sandboxed), ...(notices.length > 0 && { notices }) };
}

/** Of every turn of its agents, and of the checks that stand. */
export function confinementOf({ confinement, evidence }: TaskRecord): Confinement | undefined {
  return together(confinement, ...(evidence?.commands ?? []).map((command) => command.confinement));
}
