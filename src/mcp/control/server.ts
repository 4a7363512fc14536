import type { ServerDeclaration } from '../../base/serve.ts';
import { loadProfile, resolveProvider } from '../../providers/profile.ts';
import type { Runtime } from '../../system/runtime.ts';
import { antigravityTools } from './antigravity/tools.ts';
import { healthTools } from './health/tools.ts';
import { jobTools } from './jobs/tools.ts';
import { julesTools } from './jules/tools.ts';
import { publishTools } from './publish/tools.ts';
import { taskTools } from './tasks/tools.ts';

const COMMON_TOOLS = [...taskTools, ...jobTools, ...healthTools];
const TOOLS_OF_KIND = { jules: [...julesTools, ...publishTools], antigravity: antigravityTools };
const ALL_TOOLS = [...COMMON_TOOLS, ...Object.values(TOOLS_OF_KIND).flat()];

export const controlServer: ServerDeclaration<Runtime> = {
  name: 'dev-triangle-mcp',
  instructions: `Dev Triangle hands coding work to other agents and returns a change that a machine has checked.
1. task_delegate(goal, repoPath) starts a task. task_verify checks a change that already exists.
2. job_wait(jobIds) returns when a task needs you. Do what the card's "next" says; task_reply answers plans and questions.
3. task_land(jobId) commits a VERIFIED task. Accept risks only when the user does.
Only "checks" is evidence; what a worker or verifier says is its claim. Jobs outlive you: job_list finds them again, \
and job_read pages through a patch or log. mcp_health_check shows what is set up.`,
  tools: ALL_TOOLS,

  async listed(runtime) {
    try {
      const profile = await loadProfile(runtime);
      const inRoles = [resolveProvider(profile, 'worker'), resolveProvider(profile, 'verifier')];
      const kinds = [...inRoles, ...Object.values(profile.providers)].map((provider) => provider?.kind);
      const own = Object.entries(TOOLS_OF_KIND).flatMap(([kind, tools]) => (kinds.includes(kind) ? tools : []));
      return [...COMMON_TOOLS, ...own];
    } catch {
      // A failed listing would lose every tool, and with them the error that explains the broken profile.
      return ALL_TOOLS;
    }
  },
};
