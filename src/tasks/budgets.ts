import * as z from 'zod';
import type { AgentTurn } from '../../ledger/attempt.ts';
import type { ProviderConfig } from '../../ledger/common.ts';
import { getTasks, requireAs, type Store } from '../../ledger/store.ts';
import { memberOf, type TaskRecord } from '../../ledger/task.ts';
import { type Budget, profileBudgetSchema, readBudget } from '../base/budget.ts';
import { parseJsonConfig } from '../base/config.ts';
import { hasCode, messageOf } from '../base/errors.ts';
import type { Spending } from '../base/spending.ts';
import { contenderIdsOf, isContested } from '../core/attempts.ts';
import { reached, unmeasured } from '../core/budget.ts';
import { roundOf } from '../core/rounds.ts';
import { endedSince, isWhole, jointSpending, spendingBy, spendingOf } from '../core/spending.ts';
import { loadProvider } from '../providers/registry.ts';
import { readProfileFile } from '../system/profile-file.ts';
import type { Runtime } from '../system/runtime.ts';
import { ownProfilePath } from '../workspaces/sandbox/setting.ts';
import type { TaskStep } from './step.ts';

/** Loose, so that a mistake elsewhere in the profile does not stop a job that is under way. */
const profileSchema = z.looseObject({ budget: profileBudgetSchema.optional() });

/** The worker's step, unless a budget is spent. Checks and reviews never come here: they are of work that is paid for. */
export function withinBudgets(work: TaskStep): TaskStep {
  return async (claim, task) => {
    // A turn that has begun runs to its end, and so does a round that a person has allowed over budget.
    const detail = task.turn || roundOf(task).isOverBudget ? undefined : await spentBudget(claim.runtime, task);
    return detail ? { task, event: { type: 'asked', reason: 'budget', detail } } : work(claim, task);
  };
}

/** Says before any work is done which of a new task's agents its budgets cannot measure. */
export async function budgetWarnings(runtime: Runtime, budget: Budget | undefined, agents: ProviderConfig[]) {
  const day = await dayBudget(runtime);
  if (!budget && !day) return [];
  const expectedOf = async ({ name, kind }: ProviderConfig) => {
    const { reportsOnly } = await loadProvider(kind);
    return reportsOnly && spendingBy(name, reportsOnly === 'tokens' ? { inputTokens: 0 } : undefined);
  };
  const expected = jointSpending(await Promise.all(agents.map(expectedOf)));
  return [...unmeasured('task', budget, expected), ...unmeasured('day', day, expected)];
}

export type Today = NonNullable<Awaited<ReturnType<typeof todayAgainstBudget>>>;

/** How the day stands, if it has a budget. In a team, that is the member's own day. */
export async function todayAgainstBudget(runtime: Runtime) {
  const budget = await dayBudget(runtime);
  if (!budget) return undefined;
  const { tasks, midnight } = await tasksOfToday(runtime.store, await runtime.team?.member());
  const warnings = unmeasured('day', budget, spentBy(tasks, midnight, isWhole));
  return { budget, usage: spentBy(tasks, midnight), warnings };
}

/** Read for every round, so that a change to the profile holds for the tasks that are under way. */
export async function dayBudget(runtime: Pick<Runtime, 'env' | 'paths'>): Promise<Budget | undefined> {
  const file = await readProfileFile(await ownProfilePath(runtime));
  if (!file || !/budget/i.test(file.text)) return undefined;
  const { budget } = await parseJsonConfig(profileSchema, file.text, file.source);
  const day = readBudget(budget?.day);
  return day?.usd || day?.tokens ? day : undefined;
}

async function spentBudget(runtime: Runtime, task: TaskRecord): Promise<string | undefined> {
  const { store } = runtime;
  const whole = task.taskId ? await requireAs(store, 'task', task.taskId) : task;
  const ofTask = whole.budget && reached('task', whole.budget, spentBy(await upToDate(store, [whole])));
  const memberDay = whole.dayBudget && (await tasksOfToday(store, memberOf(whole)));
  const ofMember = memberDay && reached('day', whole.dayBudget, spentBy(memberDay.tasks, memberDay.midnight));
  const ofMachine = await spentHere(runtime, task).catch((error) => {
    // A slip in the profile is no failure of the worker's, and no leave to spend without limit.
    if (hasCode(error, 'invalid_profile')) return `Today's budget cannot be read. ${messageOf(error)}`;
    throw error;
  });
  const where = task.runner ? `On the runner ${task.runner.name}: ` : '';
  return [ofTask, ofMember, ofMachine && where + ofMachine].filter(Boolean).join(' ') || undefined;
}

/** The budget in this machine's profile. A runner's is for the tasks that it has taken. */
async function spentHere(runtime: Runtime, { runner }: TaskRecord): Promise<string | undefined> {
  const budget = await dayBudget(runtime);
  if (!budget) return undefined;
  const { tasks, midnight } = await tasksOfToday(runtime.store);
  const taken = tasks.filter((task) => task.runner?.home === runner?.home);
  return reached('day', budget, spentBy(taken, midnight));
}

/** Those that have changed since midnight on this machine, and that time. */
async function tasksOfToday(store: Store, by?: string) {
  const midnight = new Date().setHours(0, 0, 0, 0);
  const ids = (await store.list({ kinds: ['task'], by, changedSince: midnight })).map(({ id }) => id);
  return { tasks: await upToDate(store, await getTasks(store, ids)), midnight };
}

/** While attempts compete, only their contenders know what has been spent. */
async function upToDate(store: Store, tasks: TaskRecord[]): Promise<TaskRecord[]> {
  const ids = tasks.filter(isContested).flatMap(contenderIdsOf);
  return [...tasks.filter((task) => !isContested(task)), ...(await getTasks(store, ids))];
}

function spentBy(tasks: TaskRecord[], since = 0, isCounted = (_turn: AgentTurn) => true): Spending | undefined {
  const ofTask = (task: TaskRecord) => spendingOf(task, (turn) => isCounted(turn) && endedSince(task, since)(turn));
  return jointSpending(tasks.map(ofTask));
}
