import type { Confinement, Usage } from '../../ledger/common.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { sum } from '../base/sum.ts';
import { attemptOf, resultOf } from './rounds.ts';

const MAX_NOTICES = 4;

/** Several runs were sandboxed only if each was. Undefined when none has ended. */
export function jointConfinement(...runs: (Confinement | undefined)[]): Confinement | undefined {
  const known = runs.filter((run) => run !== undefined);
  if (known.length === 0) return undefined;
  const notices = [...new Set(known.flatMap((run) => run.notices ?? []))].slice(-MAX_NOTICES);
  return { sandboxed: known.every((run) => run.sandboxed), ...(notices.length > 0 && { notices }) };
}

/** Of every turn of its agents, and of the checks that stand. */
export function confinementOf(task: TaskRecord): Confinement | undefined {
  const runs = [...attemptOf(task).rounds, ...(resultOf(task).evidence?.commands ?? [])];
  return jointConfinement(...runs.map(({ confinement }) => confinement));
}

/** The sum of `added` less that of `taken`. A figure that no agent gave stays unknown. */
export function netUsage(added: (Usage | undefined)[], taken: (Usage | undefined)[] = []): Usage | undefined {
  const net = (key: keyof Usage) => {
    const figures = added.flatMap((usage) => usage?.[key] ?? []);
    const total = sum([...figures, ...taken.map((usage) => -(usage?.[key] ?? 0))]);
    // Sums of dollars pick up binary noise.
    return figures.length > 0 ? Number(total.toFixed(9)) : undefined;
  };
  if (!added.some(Boolean)) return undefined;
  return { inputTokens: net('inputTokens'), outputTokens: net('outputTokens'), costUsd: net('costUsd') };
}
