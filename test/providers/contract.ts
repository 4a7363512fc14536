import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadLocalAgent } from '../../src/providers/registry.ts';
import { sandbox } from '../support/index.ts';
import { configFor, describeJob, runAgent } from './run-agent.ts';

/**
 * What an agent is made to do. `finishes` ends with "All done."; `stalls` says "Half way." and never ends;
 * `signedOut` has no credentials, and `rejected` has some that the service refuses.
 */
export type Scenario = 'finishes' | 'stalls' | 'crashes' | 'refused' | 'signedOut' | 'rejected' | 'overQuota';

/** Installs a provider's program, or a stand-in. `received` is the prompt as the model got it. */
export type Install = (box, scenario: Scenario) => Promise<{ config?: object; received(): string }>;

const AWKWARD_LINE = `"quoted" 'single' & | %PATH% $HOME \`id\` $(id) ^ \\ é 🙂 --flag\n`;

/** What every local agent promises. A `plain` one has no events, and so no session, usage or cause of failure. */
export function localAgentContract(kind: string, install: Install, { plain = false } = {}) {
  async function given(scenario: Scenario) {
    const box = sandbox();
    const { config: fields, received } = await install(box, scenario);
    const config = configFor(kind, fields);
    const agent = await loadLocalAgent(kind);
    return { box, config, agent, received, run: (options) => runAgent(box, config, options) };
  }

  test('a missing program is named, with the fix, wherever it is asked for', async () => {
    const box = sandbox();
    const config = configFor(kind, { command: [join(box.root, 'nowhere', 'agy')] });
    const { agent, run } = await describeJob(box, config);
    const problem = await agent.missing(config, box.env);
    expect(problem).toMatch(/not found.*Install/);
    expect(problem).toContain('nowhere');
    expect(await agent.detect(config, box.runtime())).toEqual({ ready: false, problem });
    await expect(agent.launch(run)).rejects.toMatchObject({ code: 'program_not_found', message: problem });
  });

  test('an installed program is detected without starting work', async () => {
    const { box, config, agent, received } = await given('finishes');
    expect(await agent.missing(config, box.env)).toBeUndefined();
    const readiness = await agent.detect(config, box.runtime());
    // A program that we cannot ask is installed, and no more.
    expect(readiness.ready).toBe(plain ? undefined : true);
    expect(readiness).toMatchObject({
      command: expect.stringContaining(box.bin),
      ...(!plain && { version: expect.stringMatching(/^\d+\.\d+\.\d+$/), signedIn: true }),
    });
    expect(received()).toBe('');
  });

  test('a 40 KB prompt arrives intact, no file is left in the work folder, and the session can be resumed', async () => {
    const { run, received } = await given('finishes');
    const brief = AWKWARD_LINE.repeat(Math.ceil(40_000 / AWKWARD_LINE.length)).trim();
    const outcome = await run({ brief });
    expect(outcome).toMatchObject({ ending: 'finished', finalMessage: 'All done.' });
    expect(received().includes(outcome.run.prompt)).toBe(true);
    expect(readdirSync(outcome.run.folder)).toEqual([]);
    if (plain) return;
    const { sessionId, usage } = outcome;
    expect(sessionId).toMatch(/^[\w-]{8,}$/);
    expect(usage.inputTokens).toBeGreaterThan(usage.outputTokens);
    expect(await run({ resumeSession: sessionId })).toMatchObject({ ending: 'finished', sessionId });
  });

  test("a profile's args and model reach the command line", async () => {
    const { box, config } = await given('finishes');
    const chosen = { ...config, args: ['--effort=low'], ...(!plain && { model: 'chosen-model' }) };
    const { agent, run } = await describeJob(box, chosen);
    const { args } = await agent.launch(run);
    expect(args).toContain('--effort=low');
    if (!plain) expect(args[args.indexOf('--model') + 1]).toBe('chosen-model');
  });

  test('a run that is ended is a failure, and keeps what it had said', async () => {
    const { run } = await given('stalls');
    const outcome = await run({ endAt: /Half way/ });
    expect(outcome).toMatchObject({ ending: 'failed', exitCode: undefined, finalMessage: 'Half way.' });
    if (!plain) expect(outcome.sessionId).toBeTruthy();
  });

  test('a crash is a failure, with its cause', async () => {
    const { run } = await given('crashes');
    expect(await run()).toMatchObject({ ending: 'failed', detail: expect.stringContaining('Out of order') });
  });

  if (plain) return;

  test('refused tools are no success, though the exit code is 0', async () => {
    const { run } = await given('refused');
    expect(await run()).toMatchObject({
      ending: 'refused',
      exitCode: 0,
      detail: expect.stringMatching(/denied .+\. \w/),
    });
  });

  test('a missing sign-in is detected, and a run says how to sign in', async () => {
    const { box, config, agent, run } = await given('signedOut');
    expect(await agent.detect(config, box.runtime())).toMatchObject({ ready: false, signedIn: false });
    expect(await run()).toMatchObject({ ending: 'auth', detail: expect.stringMatching(/not signed in.* Run /) });
  });

  test.each([
    ['rejected', 'auth'],
    ['overQuota', 'quota'],
  ])('a run that is %s ends as %s', async (scenario, ending) => {
    const { run } = await given(scenario);
    expect(await run()).toMatchObject({ ending });
  });

  test('a session that is gone gives way to a new one', async () => {
    const { run } = await given('finishes');
    const unknown = '11111111-1111-4111-8111-111111111111';
    const outcome = await run({ resumeSession: unknown });
    expect(outcome.sessionGone || outcome.ending === 'finished').toBe(true);
    expect(outcome.sessionId).not.toBe(unknown);
  });
}
