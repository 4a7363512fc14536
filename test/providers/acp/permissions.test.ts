import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { objectionTo } from '../../../src/providers/acp/client/permissions.ts';
import { sandbox, writeFiles } from '../../support/index.ts';

function scene() {
  const { root } = sandbox();
  writeFiles(root, { 'work/a/b/file': '', 'work-too/file': '', 'outside/deep/file': '', 'mail/other.md': '' });
  const links = { out: '../outside/deep', in: 'a/b', dangling: '../outside/new', loop: 'loop' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, 'work', name));
  // The work folder is itself reached through a symlink, as /tmp is on macOS.
  symlinkSync('work', join(root, 'linked'));
  const bounds = {
    folder: join(root, 'linked'),
    handoffPath: join(root, 'briefs/mine.md'),
    resultPath: join(root, 'mail/mine.md'),
  };
  return async (...accounts) => {
    const calls = JSON.parse(JSON.stringify(accounts).replaceAll('ROOT', root.replaceAll('\\', '/')));
    return (await objectionTo(calls, bounds)) === undefined;
  };
}

const at = (kind, ...paths) => ({ kind, locations: paths.map((path) => ({ path })) });

test('a path is granted only if it stays in the work folder, however it is read', async () => {
  const isGranted = scene();
  const inside = ['ROOT/work', 'ROOT/linked/new/deep/file', 'a/../new', 'in/file', '../work/a', '..hidden', ''];
  const outside = [
    ...['ROOT/work-too/file', '../outside/x', 'ROOT/work/a/../../x', '~/x', '/', 'out/file', 'out/new', 'loop'],
    ...['dangling', 'dangling/below', 'out/../x', 'in/../../x', 'missing/../out/x', 'missing/../out/../x', 'a\0'],
  ];
  for (const path of [...inside, ...outside]) {
    expect(await isGranted(at('edit', path)), path).toBe(inside.includes(path));
  }
});

test.each([
  ['one outside among several', false, at('move', 'a/b/file', '../x')],
  ['a diff outside', false, { ...at('edit', 'a'), content: [{ type: 'diff', path: 'ROOT/x', newText: '' }] }],
  ['an argument outside', false, { ...at('edit', 'a'), rawInput: { filePath: '../x' } }],
  ['an edit that names its file as an argument', true, { kind: 'edit', rawInput: { file_path: 'a/x', content: '/' } }],
  ['an edit that names no file', false, { kind: 'edit' }],
  ['an edit whose file an earlier update named', true, at('edit', 'a/x'), {}],
  ['a command', true, { kind: 'execute', rawInput: { command: 'npm test' } }],
  ['a command in another folder', false, { kind: 'execute', rawInput: { command: 'ls', cwd: 'ROOT' } }],
  ['a search with no path', true, { kind: 'search' }],
  ['leaving plan mode', true, { kind: 'switch_mode' }],
  ['a web page', false, { kind: 'fetch', rawInput: { url: 'https://example.com' } }],
  ["another server's tool", false, { kind: 'other', title: 'push_file', rawInput: { path: 'README.md' } }],
  ['a tool of no kind', false, {}],
  ['the report tool', true, { kind: 'other', title: 'mcp__dev-triangle-report__complete_dev_triangle_handoff' }],
  ['its result file, with the folder', true, at('other', 'ROOT/mail/mine.md', 'ROOT/mail')],
  ["another's result file", false, at('edit', 'ROOT/mail/other.md')],
  ['deleting the folder of results', false, at('delete', 'ROOT/mail')],
  ['reading its brief', true, at('read', 'ROOT/briefs/mine.md')],
  ['editing its brief, asked for as a read', false, { kind: 'edit' }, at('read', 'ROOT/briefs/mine.md')],
])('%s: granted is %s', async (_what, granted, ...accounts) => {
  expect(await scene()(...accounts)).toBe(granted);
});
