import { cpSync, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { VERSION } from '../../src/base/install.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { AGY, CODEX, machine } from '../setup/machine.ts';
import { PROJECT, writeFiles } from '../support/index.ts';

const INSTALL_TIMEOUT_MS = 600_000;
const OPTIONAL_PACKAGE = '@ladybugdb/core';

test.each([
  ['from npm pack, without the optional dependency', packed, ['--omit=optional'], false],
  ['from a git URL, into a project', committed, [], true],
  // npm cannot build a git URL during a global install: it leaves out the build's own dependencies.
  ['from npm pack of a git URL, globally', (box) => packed(box, committed(box)), ['--global'], true],
])('installed %s, both programs work and a handoff completes', { timeout: INSTALL_TIMEOUT_MS }, async (...row) => {
  const [, source, flags, hasOptional] = row;
  const box = machine({ codex: 'signed-in' });
  const prefix = join(box.root, 'installed here');
  const isGlobal = flags.includes('--global');
  writeFiles(prefix, { 'package.json': { private: true } });
  await npm(prefix, 'install', '--prefix', prefix, '--no-audit', '--no-fund', ...flags, await source(box));
  rmSync(join(box.root, 'source'), { recursive: true, force: true });

  const [bins, modules] = layout(prefix, isGlobal);
  const installed = join(modules, 'dev-triangle');
  expect(readdirSync(installed)).not.toContain('test');
  expect([modules, join(installed, 'node_modules')].some((each) => existsSync(join(each, OPTIONAL_PACKAGE)))).toBe(
    hasOptional,
  );

  box.install('node', '--');
  box.env.PATH = [bins, box.env.PATH].join(delimiter);
  const run = (...args) =>
    execa('dev-triangle', args, { cwd: box.root, env: box.env, extendEnv: false, stdin: 'ignore' });
  expect((await run('--version')).stdout).toBe(VERSION);
  const report = await connect(box, { command: 'dev-triangle-report', args: [] });
  expect((await report('dev_triangle_report_health')).handoffCount).toBe(0);

  installAgy(box, { registered: false, steps: [{ report: { summary: 'All is well.' } }] });
  await run('setup');
  await run('doctor');
  const { dev_triangle: registered } = (await box.settings(CODEX)).mcp_servers;
  for (const { args } of [registered, (await box.settings(AGY)).mcpServers['dev-triangle-report']]) {
    expect(args[0].startsWith(installed)).toBe(true);
  }

  const call = await connect(box, registered);
  const repoPath = box.repo({ 'a.txt': 'a\n' });
  const { handoff } = await call('create_antigravity_handoff', { objective: 'Look it over.', repoPath });
  const { status, result } = await call('run_antigravity_handoff', { handoff: handoff.id, waitForResult: true });
  expect([status, result.content]).toEqual(['COMPLETED', expect.stringContaining('All is well.')]);
});

async function packed(box, source = PROJECT) {
  const folder = join(box.root, 'packed');
  mkdirSync(folder);
  await npm(folder, 'pack', source);
  return join(folder, readdirSync(folder)[0]);
}

/** A repository of the working tree as it stands, so that what is not yet committed is tested too. */
function committed(box) {
  const listed = box.git(
    PROJECT,
    '-c',
    'safe.directory=*',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  for (const file of listed.split('\0').filter((each) => each && existsSync(join(PROJECT, each)))) {
    const copy = join(box.root, 'source', file);
    mkdirSync(dirname(copy), { recursive: true });
    cpSync(join(PROJECT, file), copy);
  }
  return `git+${pathToFileURL(box.repo({}, 'source'))}`;
}

/** With the developer's own registry settings and cache. */
function npm(cwd, ...args) {
  return execa('npm', [...args, '--prefer-offline'], { cwd, stdin: 'ignore' });
}

function layout(prefix, isGlobal) {
  if (!isGlobal) return [join(prefix, 'node_modules', '.bin'), join(prefix, 'node_modules')];
  if (process.platform === 'win32') return [prefix, join(prefix, 'node_modules')];
  return [join(prefix, 'bin'), join(prefix, 'lib', 'node_modules')];
}

async function connect(box, { command, args, env = {} }) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, env: { ...box.env, ...env }, cwd: box.root }));
  return async (name, input = {}) => {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 300_000 });
    if (result.isError) throw new Error(`${name} failed: ${result.content[0].text}`);
    return result.structuredContent;
  };
}
