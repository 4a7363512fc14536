import type { TaskRecord } from '../../ledger/task.ts';
import type { Budget } from '../base/budget.ts';
import { budgetWords, type Spending, tokensOf } from '../base/spending.ts';
import { isWhole, spendingOf } from './spending.ts';

type Whose = 'task' | 'day';

const SUBJECTS = { task: "The task's budget", day: "Today's budget" };

/** Says that the budget is spent, if it is. What nobody reported cannot reach it. */
export function reached(whose: Whose, { usd, tokens }: Budget = {}, spending: Spending = {}): string | undefined {
  const [cost = 0, used = 0] = [spending.costUsd, tokensOf(spending)];
  const words = (budget: Budget, spent: Budget) =>
    `${SUBJECTS[whose]} of ${budgetWords(budget)} is reached, with ${budgetWords(spent)} spent.`;
  if (usd && cost >= usd) return words({ usd }, { usd: cost });
  return tokens && used >= tokens ? words({ tokens }, { tokens: used }) : undefined;
}

/** A warning for each agent whose work the budget does not count. */
export function unmeasured(whose: Whose, { usd, tokens }: Budget = {}, spending: Spending = {}): string[] {
  const { costUnknownFor = [], tokensUnknownFor = [] } = spending;
  const isCounted = (agent: string) =>
    (usd && !costUnknownFor.includes(agent)) || (tokens && !tokensUnknownFor.includes(agent));
  const agents = usd || tokens ? [...new Set([...costUnknownFor, ...tokensUnknownFor])] : [];
  return agents
    .filter((agent) => !isCounted(agent))
    .map((agent) => {
      const problem = `${SUBJECTS[whose]} of ${budgetWords({ usd, tokens })} cannot be measured for ${agent}`;
      if (!tokensUnknownFor.includes(agent))
        return `${problem}, which reports no cost. Only a budget in tokens limits it.`;
      return `${problem}, which reports no ${costUnknownFor.includes(agent) ? 'usage' : 'tokens'}. It is not limited.`;
    });
}

export function budgetWarningsOf(task: TaskRecord): string[] {
  return task.budget ? unmeasured('task', task.budget, spendingOf(task, isWhole)) : [];
}

/** The fields that give a task another budget. */
export function withBudget({ warnings }: TaskRecord, budget: Budget) {
  return { budget, warnings: warnings.filter((warning) => !warning.startsWith(SUBJECTS.task)) };
}
