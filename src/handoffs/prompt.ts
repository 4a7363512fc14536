import { RESULT_MARKER } from '../../ledger/result-marker.ts';
import type { Role } from '../providers/contract.ts';

const HOW_TO_REPORT: Record<Role, string> = {
  verifier: `Finish by calling the tool complete_dev_triangle_handoff with this handoff's id, a summary, the commands \
you ran, your findings, and verdict "pass" or "fail". If you do not have that tool, write your report to the result \
path above instead, with a line that gives "verdict:" and then pass or fail, and end it with the line ${RESULT_MARKER}. \
Work that ends without a report counts as not verified.`,
  worker: `Leave your changes in the working folder, and do not commit or push: they are collected and checked for \
you. You may finish by calling the tool complete_dev_triangle_handoff with this handoff's id and a summary, or by \
writing one to the result path above that ends with the line ${RESULT_MARKER}. If you cannot go on without an answer \
from a person, report with status NEEDS_INPUT and your question as the summary.`,
};

interface PromptParts {
  id: string;
  role: Role;
  handoffPath: string;
  resultPath: string;
  /** Left out for a person who pastes the prompt into an editor that can open the file. */
  brief?: string;
}

/** Our own lines come first, so that a program which takes the first match cannot be misled by the brief. */
export function buildPrompt({ id, role, handoffPath, resultPath, brief }: PromptParts): string {
  return [
    `You are the ${role} for a Dev Triangle handoff.`,
    `HANDOFF_ID: ${id}\nHANDOFF_PATH: ${handoffPath}\nRESULT_PATH: ${resultPath}`,
    HOW_TO_REPORT[role],
    brief ?? 'Read the handoff file for what to do.',
  ].join('\n\n');
}
