import { installAgy } from '../fakes/install-agy.ts';
import { sandbox } from '../support/index.ts';
import { NODE_PROJECT } from '../support/tasks.ts';

/** A control plane with the fake agy, and one READY handoff. */
export async function withHandoff(script, { env, objective = 'Check the sum' } = {}) {
  const box = sandbox(env);
  const repo = box.repo(NODE_PROJECT);
  const agy = script && installAgy(box, script);
  const server = await box.connect();
  const { handoff, suggestedPrompt } = await server.call('create_antigravity_handoff', { objective, repoPath: repo });
  return {
    box,
    repo,
    agy,
    server,
    handoff,
    suggestedPrompt,
    run: (args, options) => server.call('run_antigravity_handoff', { handoff: handoff.id, ...args }, options),
    get: async () => (await server.call('job_get', { jobId: handoff.id })).handoff,
    /** The runs that were given a prompt, without the probes for its version. */
    launches: () => agy.runs().filter(({ prompt }) => prompt),
  };
}
