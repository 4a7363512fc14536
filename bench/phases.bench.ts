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
      return async (round) => {
        // The server remembers text that it has parsed, so every round gets text that it has not seen.
        for (const path of readdirSync(repo).map((name) => join(repo, name))) {
          writeFileSync(path, readFileSync(path, 'utf8').replace(/Edition \S+/g, `Edition ${count}-${round}`));
        }
        return time(async () => {
          const { summary } = await server.call('status', { repo });
          if (summary.total !== count) throw new Error(`status found ${summary.total} of ${count} phases`);
        });
      };
    };
    const [small, large] = await medians(9, await statusOn(50), await statusOn(500));
    return [
      atMost('Overseer `status` on 50 phases, in a running server', small, 50, ' ms'),
      ratio('Overseer `status` on 500 phases against 50', large, small, 12),
    ];
  } finally {
    await box.dispose();
  }
}
