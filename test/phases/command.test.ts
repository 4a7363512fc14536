import { expect, test } from 'vitest';
import { project } from './support.ts';

test('processes that tick different steps at once lose no tick', async () => {
  const { box, root, read } = project({ 'PHASES.md': '## Phase 1: Oven\n- [ ] a\n- [ ] b\n- [ ] c\n' });
  await Promise.all(['a', 'b', '3'].map((step) => box.cli(['phases', 'tick', 'oven', step], { cwd: root })));
  expect(read()).toBe('## Phase 1: Oven\n- [x] a\n- [x] b\n- [x] c\n');
});

test('exit codes can gate a hook, and text from the plan cannot drive the terminal', async () => {
  const { box, root } = project(
    { 'PHASES.md': '## Phase 1: Ov\u001b[2Jen 🚧\n- [ ] heat\n', 'src/a.js': '' },
    { git: true },
  );
  const phases = (...args) => box.cli(['phases', ...args], { cwd: `${root}/src` });
  const [check, checkOne, advance] = await Promise.all([
    phases('check'),
    phases('check', '1', '--json'),
    phases('advance'),
  ]);
  expect([check.exitCode, checkOne.exitCode, advance.exitCode]).toEqual([0, 1, 1]);
  expect(JSON.parse(checkOne.stdout).compliant).toBe(false);
  expect(advance.stdout).toBe('  step: heat. It is not ticked.');
  expect(advance.stderr).toContain('1 (Oven) cannot be completed');
});
