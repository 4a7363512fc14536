import type { ServerDeclaration } from '../base/serve.ts';
import type { Runtime } from '../system/runtime.ts';

export const SERVERS = {
  control: async () => (await import('./control/server.ts')).controlServer,
  overseer: async () => (await import('./overseer/server.ts')).overseerServer,
  sysmledgraph: async () => (await import('./sysml/server.ts')).sysmlServer,
} satisfies Record<string, () => Promise<ServerDeclaration<Runtime>>>;

export async function startServer(load: () => Promise<ServerDeclaration<Runtime>>): Promise<void> {
  const { serve } = await import('../base/serve.ts');
  await serve(await load(), async (client) => {
    const runtime = await (await import('../team/open.ts')).openRuntime(process.env, client);
    if (runtime.team) {
      (await import('../scheduler/announce.ts')).keepAnnouncing(runtime);
      (await import('../phases/run/in-team.ts')).watchRuns(runtime);
    }
    return runtime;
  });
}
