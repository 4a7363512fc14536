import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadLocalAgent } from '../../src/providers/registry.ts';
import { type Install, localAgentContract } from '../providers/contract.ts';
import { configFor, runAgent } from '../providers/run-agent.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { CLIS, installCli } from './support/real-clis.ts';

const STEPS = {
  finishes: () => [{ text: 'All done.' }],
  stalls: () => [{ shell: 'true', remark: 'Half way.' }, () => new Promise(() => {})],
  crashes: () => [{ status: 400, message: 'Out of order' }],
  refused: (box) => [{ write: join(box.root, 'work/a.txt'), content: 'a\n' }],
  signedOut: () => [{ status: 401 }],
  rejected: () => [{ status: 401 }],
  overQuota: () => [{ status: 429 }],
};

/** How a user forbids edits. Returns what that adds to the profile. */
const FORBID_EDITS = {
  codex: () => ({ args: ['--sandbox', 'read-only'] }),
  claude(box) {
    const settings = JSON.parse(readFileSync(join(box.userHome, '.claude/settings.json'), 'utf8'));
    writeFiles(box.userHome, { '.claude/settings.json': { ...settings, permissions: { ask: ['Write'] } } });
  },
  gemini: (box) =>
    writeFiles(box.userHome, {
      '.gemini/policies/mine.toml': '[[rule]]\ntoolName = "write_file"\ndecision = "deny"\npriority = 500\n',
    }),
};

const KEYS = { codex: 'CODEX_API_KEY', claude: 'ANTHROPIC_API_KEY', gemini: 'GEMINI_API_KEY' };

describe.each(CLIS)('the real %s', (cli) => {
  const install: Install = async (box, scenario) => {
    const model = await installCli(box, cli, STEPS[scenario](box), { signedIn: scenario !== 'signedOut' });
    return { config: scenario === 'refused' ? FORBID_EDITS[cli](box) : {}, received: () => model.said.join('\n') };
  };
  localAgentContract(cli, install);

  test('a key that the profile names signs it in, and a resumed run is counted once', async () => {
    const box = sandbox({ [KEYS[cli]]: 'a-dummy-key' });
    await installCli(box, cli, [], { signedIn: false });
    const config = configFor(cli, { env: [KEYS[cli]] });
    const agent = await loadLocalAgent(cli);
    expect(await agent.detect(config, box.runtime())).toMatchObject({ ready: true, signedIn: true });

    const first = await runAgent(box, config);
    const second = await runAgent(box, config, { resumeSession: first.sessionId });
    expect(first.usage).toMatchObject({ inputTokens: 100, outputTokens: 10 });
    for (const [name, amount] of Object.entries(first.usage)) {
      expect(second.usage[name], name).toBeCloseTo(second.usageIsCumulative ? 2 * amount : amount, 6);
    }
  });
});

test('the real codex names a report call that it refused', async () => {
  const box = sandbox();
  const tool = 'complete_dev_triangle_handoff';
  await installCli(box, 'codex', [{ server: 'dev-triangle-report', tool, args: { handoff: 'a', summary: 'b' } }]);
  const args = ['-c', 'mcp_servers.dev-triangle-report.default_tools_approval_mode="prompt"'];
  const outcome = await runAgent(box, configFor('codex', { args }));
  expect(outcome).toMatchObject({ ending: 'refused', exitCode: 0, detail: expect.stringContaining(tool) });
});

test('the real gemini edits no build file unattended, and the run says so', async () => {
  const box = sandbox();
  await installCli(box, 'gemini', [{ write: 'package.json', content: '{}' }]);
  const outcome = await runAgent(box, configFor('gemini'));
  expect(outcome).toMatchObject({ ending: 'refused', detail: expect.stringMatching(/build file.*another worker/) });
});
