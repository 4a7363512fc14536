import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LaunchSettings } from '../../../ledger/common.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { messageOf } from '../../base/errors.ts';
import { uniqueName } from '../../base/files.ts';
import { redactDeep, registerVariables } from '../../base/redact.ts';
import { tail } from '../../base/text.ts';
import { isDue, NOTIFIER_MARK } from '../../scheduler/announce.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import { desktopCommand } from '../../system/desktop.ts';
import { repositoryRoot } from '../../system/git.ts';
import { type RunOptions, run } from '../../system/process.ts';
import { processTable } from '../../system/process-table.ts';
import { endTree } from '../../system/process-tree.ts';
import type { Runtime } from '../../system/runtime.ts';
import { listenersOf } from '../../tasks/listeners.ts';
import { namedProfileFile } from '../../workspaces/sandbox/setting.ts';
import { isUntold, readRuns } from '../plan-runs.ts';
import { claimNews, claimStop } from './claim.ts';
import { eventsOf, type NotifyEvent, planEvent } from './events.ts';

const LIMIT_MS = 30_000;
const POLL_MS = 250;

interface Sender {
  /** Marks the programs that it starts. */
  senderId?: string;
  limitMs?: number;
  /** It tells a team, and not the member whose news it is. */
  isChannel?: boolean;
}

/**
 * Sends the news of every task and every run of a plan that has some. Any number of processes may do so at once. News leaves the ledger just
 * before it is sent, so it is true then and never sent twice; only a kill in that moment loses it.
 */
export async function sendNews(runtime: Runtime, sender: Sender = {}): Promise<void> {
  const { paths, store, team } = runtime;
  for (const { repoPath, settings, root } of (await readRuns(paths)).filter(isUntold)) {
    await tell(runtime, { repoPath, launchSettings: settings }, sender, async () => {
      const plan = await claimStop(paths, root);
      return plan ? [planEvent(plan)] : [];
    });
  }
  await sendNewsOf(runtime, await (team ?? store).untold(), sender);
}

export async function sendNewsOf(runtime: Runtime, tasks: TaskRecord[], sender: Sender): Promise<void> {
  for (const task of tasks.filter(isDue)) {
    await tell(runtime, task, sender, async () => {
      const news = await claimNews(runtime.store, task.id);
      return news ? eventsOf(runtime, news, sender.isChannel) : [];
    });
  }
}

/** For a sender that was killed: what it had started may finish within the limit, and the rest is sent. */
export async function takeOverFrom(runtime: Runtime, senderId: string, limitMs = LIMIT_MS): Promise<void> {
  const marker = `${NOTIFIER_MARK}=${senderId}`;
  const endLeftovers = async () => {
    const deadline = Date.now() + limitMs;
    const isBusy = async () => (await processTable.marked(marker, await processTable.rows())).length > 0;
    while (Date.now() < deadline && (await isBusy())) await sleep(POLL_MS);
    await endTree({ root: undefined, marker });
  };
  await Promise.all([endLeftovers(), sendNews(runtime)]);
  // A notify command may have asked for work, which it cannot start itself.
  await catchUp(runtime, []);
}

async function tell(
  runtime: Runtime,
  about: { repoPath: string; launchSettings: LaunchSettings },
  { senderId = uniqueName(), limitMs = LIMIT_MS, isChannel }: Sender,
  claim: () => Promise<NotifyEvent[]>,
) {
  const { paths, log, team } = runtime;
  const { environment, keys } = about.launchSettings;
  // We may have been started for another project's task, whose profile has no say in this one. A team's task names none.
  const { DEV_TRIANGLE_PROFILE } = team ? runtime.env : environment;
  const env = { ...runtime.env, DEV_TRIANGLE_PROFILE, [NOTIFIER_MARK]: senderId };
  const { desktop, command, problem } = await listenersOf({ env, paths }, await checkoutOf(runtime, about.repoPath));
  if (problem) log('warn', 'could not read the notify command', { problem });
  registerVariables(keys.map((name) => [name, runtime.env[name]] as const));

  const events = redactDeep(await claim());
  if (events.length === 0) return;

  const options = { env, cwd: paths.home, timeoutMs: limitMs };
  const toDesktop = () => {
    const shown = desktopCommand(events.map(({ message }) => message).join('\n'));
    return runListener(runtime, shown.words, { ...options, env: { ...env, ...shown.env } });
  };
  const toCommand = async (words: string[]) => {
    for (const event of events) await runListener(runtime, words, { ...options, input: `${JSON.stringify(event)}\n` });
  };
  await Promise.all([desktop && !isChannel && toDesktop(), command && toCommand(command)]);
}

/** A profile inside the task's repository cannot name a command. In a team, that goes for every clone of it. */
async function checkoutOf({ team, env }: Runtime, repoPath: string): Promise<string> {
  const profile = team && (await namedProfileFile(env));
  const around = profile && (await repositoryRoot(dirname(profile)).catch(() => undefined));
  return around && (await team.mirrorFor(around)) === repoPath ? around : repoPath;
}

/** One that fails is not tried again, since it may have done its work all the same. */
async function runListener({ log }: Runtime, [program = '', ...args]: string[], options: RunOptions): Promise<void> {
  try {
    const { exitCode, timedOut, stderr } = await run(program, args, options);
    if (exitCode !== 0) log('warn', 'a notification failed', { program, exitCode, timedOut, said: tail(stderr, 500) });
  } catch (error) {
    log('warn', 'a notification failed', { program, said: messageOf(error) });
  }
}
