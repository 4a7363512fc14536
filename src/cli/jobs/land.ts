import { isRunningStatus, type TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { shortTree } from '../../core/actions.ts';
import { isDelivered } from '../../core/landing.ts';
import { currentCard } from '../../tasks/card.ts';
import { type Landings, landingsAnswer, landTasks } from '../../tasks/land/many.ts';
import { landTask } from '../../tasks/land/request.ts';
import { EXIT, printJson, printResult } from '../output.ts';
import { screenOf } from '../screen.ts';
import { action } from './action.ts';
import { resolveIds } from './actions.ts';
import { facts, statusLook, statusText } from './format.ts';
import { interruptible } from './interrupt.ts';
import { Page } from './page.ts';
import { suggestionsFor } from './suggestions.ts';
import { TERMINAL_TERMS } from './terms.ts';
import { printCards, reportTimeout, type WaitFlags, withProgress } from './watch.ts';

interface LandFlags extends WaitFlags {
  all?: boolean;
  repo: string;
  pr?: boolean;
  acceptRisk?: string[];
  tree?: string;
  message?: string[];
}

export const land = action(async (runtime, typed: string[], flags: LandFlags) => {
  if (Boolean(flags.all) === typed.length > 0) {
    throw new TriangleError('invalid_arguments', 'Give the ids of the tasks to land, or --all.');
  }
  const ids = await resolveIds(runtime, typed);
  const wish = {
    mode: flags.pr ? 'pr' : 'merge',
    acceptRisks: flags.acceptRisk,
    tree: flags.tree,
    message: flags.message?.join('\n\n'),
  } as const;
  const [jobId] = ids;
  await interruptible(async (signal) => {
    if (jobId && ids.length === 1) {
      const task = await withProgress(runtime, ids, { flags, signal }, (waitSec, caller) =>
        landTask(runtime, { jobId, ...wish }, waitSec, caller),
      );
      if (!task) return;
      process.exitCode = exitCodeOf(task);
      printCards({ job: await currentCard(task, runtime) }, [{ record: task }], flags);
      if (isRunningStatus(task.status)) reportTimeout(ids);
      return;
    }
    const which = flags.all ? { repoPath: flags.repo } : { jobIds: ids };
    const landings = await withProgress(runtime, ids, { flags, signal }, (waitSec, caller) =>
      landTasks(runtime, { ...which, ...wish }, waitSec, caller),
    );
    if (!landings) return;
    const { tasks, refused, timedOut } = landings;
    const isWhole = refused.size === 0 && tasks.every((task) => exitCodeOf(task) === EXIT.ok);
    process.exitCode = timedOut ? EXIT.timedOut : isWhole ? EXIT.ok : EXIT.failed;
    const what = runtime.team ? 'task of yours' : 'task';
    if (flags.json) printJson(landingsAnswer(landings));
    else printResult(tasks, flags, (safe) => renderLandings({ ...landings, tasks: safe }, what));
    if (timedOut) reportTimeout(tasks.filter(({ status }) => status === 'LANDING').map(({ id }) => id));
  });
});

function renderLandings({ tasks, refused }: Landings, what: string): string {
  if (tasks.length === 0) return `No ${what} is ready to land here.`;
  const screen = screenOf(process.stdout);
  const page = new Page(screen);
  const isDone = (task: TaskRecord) => !refused.has(task.id) && exitCodeOf(task) === EXIT.ok;
  for (const { id, kind, status, title, landing } of tasks.filter(isDone)) {
    const { mark, paint } = statusLook(screen, kind, status);
    page.item(mark, facts(id, landing?.url ?? shortTree(landing?.commit ?? ''), title), paint);
  }
  for (const task of tasks.filter((each) => !isDone(each))) {
    page.section(task.id, facts(statusText(task), task.title));
    const refusal = refused.get(task.id);
    page.text(refusal?.messageIn(TERMINAL_TERMS) ?? task.landing?.problem ?? task.detail);
    if (!refusal) page.suggest(suggestionsFor(task));
  }
  return page.toString();
}

function exitCodeOf({ status }: TaskRecord): number {
  if (isDelivered({ status })) return EXIT.ok;
  if (status === 'NEEDS_INPUT') return EXIT.needsInput;
  return isRunningStatus(status) ? EXIT.timedOut : EXIT.failed;
}
