import type { ServerDeclaration } from '../../base/serve.ts';
import { listedKinds } from '../../original/listed.ts';
import type { Runtime } from '../../system/runtime.ts';
import listing from './listing.generated.json' with { type: 'json' };

export const controlServer: ServerDeclaration<Runtime> = {
  name: 'dev-triangle-mcp',
  instructions: `Dev Triangle hands coding work to other agents and returns a change that a machine has checked.
1. task_delegate(goal, repoPath) starts a task. task_verify checks a change that already exists.
2. job_wait(jobIds) returns when a task needs you. Do what the card's "next" says; task_reply answers plans and questions.
3. task_land(jobId) commits a VERIFIED task. Accept risks only when the user does.
Only "checks" is evidence; what a worker or verifier says is its claim. Jobs outlive you: job_list finds them again, \
and job_read pages through a patch or log. mcp_health_check shows what is set up.`,
  tools: async () => Object.values((await import('./tools.ts')).TOOL_GROUPS).flat(),

  // Generated ahead of time, because loading and converting the declarations would take a third of the start.
  async listed() {
    // With a broken profile all are listed: a client that got no tools could never show the error that explains it.
    const kinds = await listedKinds(process.env).catch(() => Object.keys(listing));
    return Object.entries(listing).flatMap(([group, tools]): object[] =>
      group === 'always' || kinds.includes(group) ? tools : [],
    );
  },
};
