import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { type Install, localAgentContract } from '../providers/contract.ts';
import { writeFiles } from '../support/index.ts';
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

describe.each(CLIS)('the real %s', (cli) => {
  const install: Install = async (box, scenario) => {
    const model = await installCli(box, cli, STEPS[scenario](box), { signedIn: scenario !== 'signedOut' });
    return { config: scenario === 'refused' ? FORBID_EDITS[cli](box) : {}, received: () => model.said.join('\n') };
  };
  localAgentContract(cli, install);
});
