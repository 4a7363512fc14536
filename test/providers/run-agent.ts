import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describeRun } from '../../src/handoffs/agent-run.ts';
import { loadLocalAgent } from '../../src/providers/registry.ts';
import { discardRun, runSpooled } from '../../src/system/spooled-run.ts';
import { writeFiles } from '../support/index.ts';

export const configFor = (kind, fields = {}) => ({ name: kind, kind, env: [], ...fields });

/** The run that a job would give this provider. Its folder is `work` in the sandbox, unless another is named. */
export async function describeJob(box, config, { brief = 'Do the work.', ...launch } = {}) {
  const agent = await loadLocalAgent(config.kind);
  const handoff = { id: 'handoff_1', path: join(box.home, 'brief.md') };
  writeFiles(box.home, { 'brief.md': brief });
  const defaults = { provider: config, role: 'worker', folder: join(box.root, 'work'), timeoutSec: 100 };
  const run = await describeRun(
    box.runtime(),
    agent,
    handoff,
    { ...defaults, ...launch },
    join(box.home, 'r/result.md'),
  );
  for (const folder of [run.folder, run.stateFolder]) mkdirSync(folder, { recursive: true });
  return { agent, run };
}

/** Starts the provider's program and reads it to its end, or to the first line that matches `endAt`. */
export async function runAgent(box, config, { endAt, ...options } = {}) {
  const { agent, run } = await describeJob(box, config, options);
  const launch = await agent.launch(run);
  const reader = agent.reader(run);
  const stop = new AbortController();
  const [folder, logPath] = [join(box.home, 'spool/run'), join(box.home, 'run.log')];
  const { exitCode } = await runSpooled({
    folder,
    logPath,
    timeoutMs: run.timeoutSec * 1000,
    signal: stop.signal,
    leaveDescendants: agent.handsOver?.(config, run.env),
    onLine: (stream, line) => (reader.line(stream, line) === 'stop' || endAt?.test(line)) && stop.abort(),
    program: async () => ({ ...launch, cwd: launch.cwd ?? run.folder, env: { ...run.env, ...launch.env } }),
  });
  await discardRun(folder);
  return { ...reader.outcome(exitCode), exitCode, run, launch, logPath };
}
