import { errorFields, type ServerDeclaration } from '../../base/serve.ts';
import type { Runtime } from '../../system/runtime.ts';
import { planTools } from './plan-tools.ts';
import { repositoryTools } from './repository-tools.ts';

export const overseerServer: ServerDeclaration<Runtime> = {
  name: 'overseer-mcp',
  instructions: `Overseer keeps a repository's plan in PHASES.md, and completes a phase only on evidence.
1. status reads the plan, also a hand-written one, spec-kit's or GSD's. plan_project writes one; infer_phases proposes phases.
2. run_phase(delegate: true) makes tasks of a phase's steps. Wait for and land each with the control plane's \
job_wait and task_land; its step is ticked at the next call here. run_phase(all: true) goes through the whole plan by itself.
3. advance_phase completes the phase, or lists what is missing. Force it only when the user says so.`,
  tools: [...planTools, ...repositoryTools],
  failure(error) {
    const fields = { success: false, error: '', ...errorFields(error) };
    // Clients of Overseer MCP 1.0 look for the cause in `message`.
    return { ...fields, message: fields.error };
  },
};
