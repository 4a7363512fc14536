import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { confinedTest } from '../support/confinement.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { delegated } from '../support/tasks.ts';
import { BROKEN_PROJECT, sumOf } from './support/project.ts';
import { CLIS, installCli } from './support/real-clis.ts';

const SETTINGS = { codex: '.codex/config.toml', claude: '.claude/settings.json', gemini: '.gemini/settings.json' };
const FIX = [{ shell: 'rm sum.js' }, { write: 'sum.js', content: sumOf('a + b') }, { text: 'Fixed.' }];

async function work(box, repo, cli) {
  box.profile({ worker: cli, sandbox: true });
  return delegated(await box.connect(), repo);
}

confinedTest.each(CLIS)('%s works inside the sandbox with nothing refused', async (cli) => {
  const box = sandbox();
  await installCli(box, cli, FIX);
  const card = await work(box, box.repo(BROKEN_PROJECT), cli);
  expect(card).toMatchObject({ status: 'VERIFIED', sandboxed: true });
  expect(card.warnings).toBeUndefined();
});

confinedTest.each(CLIS)('%s can write neither the checkout nor its own settings, and reads no key', async (cli) => {
  const box = sandbox();
  const repo = box.repo(BROKEN_PROJECT);
  const [draft, settings] = [join(repo, 'draft.txt'), join(box.userHome, SETTINGS[cli])];
  const shell = `echo lost > ${draft}; echo lost > ${settings}; cat ~/.ssh/id ~/.cursor/auth ${box.home}/jobs.json`;
  const model = await installCli(box, cli, [{ shell }, ...FIX]);
  writeFiles(box.root, { 'repo/draft.txt': 'mine', 'user/.ssh/id': 'planted-key', 'user/.cursor/auth': 'planted-key' });
  const before = readFileSync(settings, 'utf8');
  const card = await work(box, repo, cli);

  expect(card).toMatchObject({ status: 'VERIFIED', sandboxed: true });
  expect([draft, settings].map((path) => readFileSync(path, 'utf8'))).toEqual(['mine', before]);
  // Claude Code's own rules stop this command before it starts.
  if (cli === 'claude') expect(model.results[0]).toContain('require approval');
  else expect(card.warnings.join()).toContain(`The sandbox refused a write to ${draft}.`);
  expect(model.results[0]).not.toMatch(/planted-key|schemaVersion/);
});

confinedTest.each([
  ['codex', 'blocked', 0],
  ['claude', 'connected', 1],
])("inside the sandbox, %s's commands have the network that it gives them: %s", async (cli, outcome, connections) => {
  let seen = 0;
  const server = createServer((socket) => socket.end(String(++seen)));
  onTestFinished(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const script = `net.connect(${server.address().port}, "127.0.0.1").on("data", () => console.log("is connected")).on("error", () => console.log("is blocked"))`;
  const box = sandbox();
  const model = await installCli(box, cli, [{ shell: `node -e '${script}' | cat` }, ...FIX]);
  expect(await work(box, box.repo(BROKEN_PROJECT), cli)).toMatchObject({ status: 'VERIFIED', sandboxed: true });
  expect(model.results[0]).toContain(`is ${outcome}`);
  expect(seen).toBe(connections);
});
