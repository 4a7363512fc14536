import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSandbox } from '../test/support/sandbox.ts';
import { atMost, medians, ratio, time } from './measure.ts';

export default async function phases() {
  const box = createSandbox();
  try {
    const server = await box.connect('overseer');
    const statusOn = async (count) => {
      const repo = join(box.root, `plan-${count}`);
      const phase = (_, at) => ({
        name: `batch-${at}`,
        description: 'Edition 0',
        steps: ['Mix', 'Knead', 'Bake'],
        artifacts: ['src/**'],
      });
      await server.call('plan_project', { repo, phases: Array.from({ length: count }, phase) });
      // The server remembers text that it has parsed, so these files get text that it has not seen.
      return async (round, edited = readdirSync(repo)) => {
        for (const path of edited.map((name) => join(repo, name))) {
          writeFileSync(path, readFileSync(path, 'utf8').replace(/Edition \S+/g, `Edition ${count}-${round}`));
        }
        return time(async () => {
          const { summary } = await server.call('status', { repo });
          if (summary.total !== count) throw new Error(`status found ${summary.total} of ${count} phases`);
        });
      };
    };
    const fifty = await statusOn(50);
    const [small, large] = await medians(9, fifty, await statusOn(500));
    const [warm] = await medians(21, (round) => fifty(`warm-${round}`, [`PHASE-batch-${round}.md`]));
    return [
      atMost('Overseer `status` on 50 phases, warm', warm, 50, ' ms', `${small.toFixed(0)} ms with every file new`),
      ratio('Overseer `status` on 500 phases against 50', large, small, 12),
    ];
  } finally {
    await box.dispose();
  }
}
