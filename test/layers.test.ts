import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from './support/index.ts';

const ROWS = [
  ['src/bin'],
  ['src/cli'],
  ['src/mcp', 'src/dashboard'],
  ['src/phases', 'src/original'],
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
  ['src/scheduler/dispatch.ts', ['src/scheduler/supervise.ts', 'src/scheduler/wake.ts']],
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
    'src/system/process.ts',
    'src/system/windows-wrapper.ts',
  ]);
});
