import type { TaskRecord } from '../../../../ledger/task.ts';
import { callWaitSec } from '../../../base/call-wait.ts';
import { clip, oneLine } from '../../../base/text.ts';
import { defineTool, type Tool } from '../../../base/tool.ts';
import type { Runtime } from '../../../system/runtime.ts';
import { delegateInput, landInput, replyInput, verifyInput } from '../../../tasks/input.ts';

const consent = () => import('../../../setup/consent.ts');

async function card(task: TaskRecord, runtime: Runtime) {
  return { job: await (await import('../../../tasks/card.ts')).currentCard(task, runtime) };
}

const delegate = defineTool({
  name: 'task_delegate',
  description:
    "Hand a coding goal to a worker. The change is made outside the user's checkout, tested by us, reviewed and " +
    'repaired. Returns at once: call job_wait next.',
  effect: 'adds',
  routine: true,
  openWorld: true,
  returns: 'job (a card)',
  input: delegateInput,
  async run(args, runtime: Runtime, caller) {
    if (args.land) {
      const outcome = args.land === 'pr' ? 'open a pull request' : 'commit it';
      const question = `Once this is verified, ${outcome} without asking again? ${args.repoPath}: ${clip(oneLine(args.goal), 200)}`;
      await (await consent()).requireConsentToLand(runtime, caller, 'task_delegate', question);
    }
    return card(await (await import('../../../tasks/delegate.ts')).delegateTask(runtime, args), runtime);
  },
});

const verify = defineTool({
  name: 'task_verify',
  description:
    'Test and review an existing change: one of ref, patchPath or session, else the working tree. Then job_wait.',
  effect: 'adds',
  routine: true,
  openWorld: true,
  returns: 'job (a card)',
  input: verifyInput,
  run: async (args, runtime: Runtime) =>
    card(await (await import('../../../tasks/verify.ts')).verifyChange(runtime, args), runtime),
});

const reply = defineTool({
  name: 'task_reply',
  description: "Answer a task's plan or question, retry it, or ask for another round.",
  effect: 'adds',
  routine: true,
  openWorld: true,
  returns: 'job (a card)',
  input: replyInput,
  async run(args, runtime: Runtime, caller) {
    const requireConsent = async (tasks: TaskRecord[]) => {
      const titles = tasks.map(({ remote, repoPath, title }) => `${remote ?? repoPath}: ${title}`).join('; ');
      const question = `Once this is verified, commit or push it without asking again? ${clip(oneLine(titles), 1000)}`;
      await (await consent()).requireConsentToLand(runtime, caller, 'task_reply', question);
    };
    const { replyToTask } = await import('../../../tasks/reply.ts');
    return card(await replyToTask(runtime, args, { requireConsent }), runtime);
  },
});

const land = defineTool({
  name: 'task_land',
  description: 'Commit checked tasks to their branch, or open pull requests. Checks again if the branch moved.',
  effect: 'destroys',
  openWorld: true,
  returns:
    'job (a card), after waiting as job_wait does. For many: jobs (each with id, status, and commit or next), timedOut',
  input: landInput,
  async run(args, runtime: Runtime, caller) {
    const { jobId, jobIds, repoPath, ...wish } = args;
    const waitSec = callWaitSec(runtime.env);
    if (jobId && !jobIds && !repoPath) {
      const { landTask } = await import('../../../tasks/land/request.ts');
      return card(await landTask(runtime, { jobId, ...wish }, waitSec, caller), runtime);
    }
    const { landTasks, landingsAnswer } = await import('../../../tasks/land/many.ts');
    return landingsAnswer(await landTasks(runtime, args, waitSec, caller));
  },
});

export const taskTools: Tool<Runtime>[] = [delegate, verify, reply, land];
