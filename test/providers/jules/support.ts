import { onTestFinished } from 'vitest';
import { julesTools } from '../../../src/original/jules/tools.ts';
import { julesProvider } from '../../../src/providers/jules/provider.ts';
import { startJules } from '../../fakes/jules/index.ts';
import { sandbox, until } from '../../support/index.ts';

export const signal = new AbortController().signal;

/** An emulator and a sandbox that points at it, with the tools and the provider called in this process. */
export async function withJules(script = {}, env = {}) {
  const jules = await startJules({ script });
  onTestFinished(() => jules.close());
  const box = sandbox({ ...jules.env, JULES_POLL_MS: '2', ...env });
  const runtime = box.runtime();
  const call = (name, args = {}, caller = { signal }) =>
    julesTools.find((tool) => tool.name === `jules_${name}`).call(args, runtime, caller);
  return {
    jules,
    box,
    runtime,
    call,

    /** A session without a repository, once it has reached `state`. */
    async session(state = 'COMPLETED', args = {}) {
      const requirePlanApproval = state === 'AWAITING_PLAN_APPROVAL';
      await call('create_session', { prompt: 'Do it', requirePlanApproval, ...args });
      const session = jules.sessions.at(-1);
      await until(() => session.state === state);
      return session;
    },

    settled: (id, cursor?) =>
      until(async () => {
        const state = await julesProvider.observe(id, cursor, runtime, signal);
        return state.phase !== 'working' && state;
      }),
  };
}
