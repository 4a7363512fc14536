import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { OPEN_KINDS, PROVIDER_KINDS } from '../src/providers/registry.ts';
import { PROJECT } from './support/index.ts';

const ROWS = [
  ['src/bin'],
  ['src/cli'],
  ['src/mcp', 'src/dashboard'],
  ['src/phases', 'src/original', 'src/team'],
  ['src/jobs'],
  ['src/tasks'],
  ['src/handoffs', 'src/setup'],
  ['src/scheduler'],
  ['src/providers', 'src/checks', 'src/sysml'],
  ['src/workspaces', 'src/core'],
  ['src/system', 'report-server'],
  ['ledger'],
  ['src/base'],
];
const VENDORS = PROVIDER_KINDS.filter((kind) => !OPEN_KINDS.includes(kind));
const STARTS_PROCESSES = /^(node:)?child_process$|^execa$|^cross-spawn$/;

const portable = (path) => relative(PROJECT, path).replaceAll('\\', '/');
const folderOf = (file) => ROWS.flat().find((folder) => file.startsWith(`${folder}/`));
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

const files = ['src', 'ledger', 'report-server']
  .flatMap((top) => readdirSync(join(PROJECT, top), { recursive: true }).map((name) => join(PROJECT, top, name)))
  .filter((path) => /\.tsx?$/.test(path));

const imports = files.flatMap((path) =>
  [...readFileSync(path, 'utf8').matchAll(/(?:\bfrom |\bimport\s*\(?\s*)'([^']+)'/g)].map(([, specifier]) => ({
    file: portable(path),
    specifier,
    target: specifier.startsWith('.') ? portable(join(dirname(path), specifier)) : undefined,
  })),
);

function isAllowed(file, target) {
  const [from, to] = [folderOf(file), folderOf(target)];
  return target === 'package.json' || from === to || (to !== 'report-server' && rowOf(to) > rowOf(from));
}

test('the rule tells an import from below from one sideways or upwards', () => {
  expect(isAllowed('src/tasks/a.ts', 'ledger/b.ts')).toBe(true);
  expect(isAllowed('src/checks/a.ts', 'src/providers/b.ts')).toBe(false);
  expect(isAllowed('report-server/a.ts', 'src/system/b.ts')).toBe(false);
  expect(isAllowed('src/cli/a.ts', 'test/fakes/b.ts')).toBe(false);
});

test('every source file belongs to a row', () => {
  expect(files.map(portable).filter((file) => !folderOf(file))).toEqual([]);
});

test('a folder imports only from rows below it', () => {
  const local = imports.filter(({ target }) => target);
  expect(local.length).toBeGreaterThan(files.length);
  expect(local.filter(({ file, target }) => !isAllowed(file, target))).toEqual([]);
});

test.each([
  ['src/scheduler/dispatch.ts', ['src/scheduler/revive.ts', 'src/scheduler/supervise.ts', 'src/scheduler/wake.ts']],
  ['src/scheduler/wake.ts', ['src/scheduler/scheduler.ts', 'src/scheduler/wait-until.ts']],
])('%s is private to the scheduler', (path, importers) => {
  const found = imports.filter(({ target }) => target === path).map(({ file }) => file);
  expect(found.sort()).toEqual(importers);
});

test('only src/system starts processes', () => {
  const starters = imports.filter(({ specifier }) => STARTS_PROCESSES.test(specifier)).map(({ file }) => file);
  // The hooks run inside a check, and never in a process of ours.
  const ours = starters.filter((file) => !file.startsWith('src/checks/reports/hooks/'));
  expect([...new Set(ours)].sort()).toEqual([
    'src/system/detached.ts',
    'src/system/piped.ts',
    'src/system/process.ts',
    'src/system/windows-wrapper.ts',
  ]);
});

test("a provider is reached through the registry, and never from another provider's folder", () => {
  // The folder `cloud` is no provider: it holds what the cloud workers share.
  const providerOf = (file = '') => /^src\/providers\/(?!cloud\/)([\w-]+)\//.exec(file)?.[1];
  const entering = imports.filter(({ file, target }) => providerOf(target) && providerOf(target) !== providerOf(file));
  const others = entering.map(({ file }) => file).filter((file) => !/^src\/(original|setup)\//.test(file));
  expect([...new Set(others)]).toEqual(['src/bin/acp-client.ts', 'src/providers/registry.ts']);
});

test('code names a vendor only where it has a reason to', () => {
  const mayName = {
    'src/providers/': 'the adapters, and whom to propose',
    'src/system/profile-file.ts': 'the shipped profiles',
    'src/original/': "the original's tools",
    'src/setup/': "each MCP client's configuration",
    'src/cli/commands/': 'choices and examples in the help',
    'src/dashboard/page/parts/welcome.tsx': 'the clients that setup knows',
    'src/workspaces/sandbox/places.ts': 'the sign-ins to hide, also of agents that have no provider',
    'src/base/home.ts': "the original's names for folders",
    'src/handoffs/launch-settings.ts': "the original's variable for one of those folders",
    'report-server/server.ts': "clients' keys for keeping a tool loaded",
  };
  const vendor = new RegExp(VENDORS.join('|'), 'i');
  const withoutComments = (path) => readFileSync(path, 'utf8').replace(/^\s*(\/\/|\/\*|\*).*/gm, '');
  const naming = files.filter((path) => vendor.test(withoutComments(path))).map(portable);
  const isExcused = (file) => Object.keys(mayName).some((start) => file.startsWith(start));
  expect(naming).toContain('src/providers/registry.ts');
  expect(naming.filter((file) => !isExcused(file))).toEqual([]);
});
