import { oneLine } from '../../base/text.ts';
import { createRuntime } from '../../system/runtime.ts';
import { joinTeam } from '../../team/join.ts';
import { listRunners } from '../../team/runners.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { aligned } from '../screen.ts';

export async function showRunners(flags: OutputOptions): Promise<void> {
  printResult(await listRunners(await joinTeam(createRuntime())), flags, ({ runners }) => {
    if (runners.length === 0) return 'No runner is connected. Start one with `dev-triangle runner --repo URL`.';
    const rows = runners.map(({ name, member, busy, slots, draining, workers, repositories }) =>
      [
        name,
        member,
        `${busy} of ${slots}${draining ? ', draining' : ''}`,
        workers.join(', ') || 'none',
        repositories.join(', '),
      ].map(oneLine),
    );
    return aligned([['RUNNER', 'OWNER', 'BUSY', 'PROVIDERS', 'REPOSITORIES'], ...rows]).join('\n');
  });
}
