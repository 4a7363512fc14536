import { chmodSync, cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { PROJECT } from '../support/sandbox.ts';

const COPIED = ['package.json', 'tsconfig.json', 'ledger', 'profiles', 'report-server', 'scripts', 'src', 'test'];

/** Each takes one protection out of the source, and names the promise that must then be found broken. */
export const SABOTAGES = {
  local: {
    fence: {
      file: 'ledger/fence.ts',
      remove: 'await displaceOthers(folder, drafts);',
      insert: '',
      breaks: 'nothing lost',
    },
    'landing-check': {
      file: 'src/tasks/land/step.ts',
      remove: 'await examine(claim, rebased)',
      insert: 'rebased; resultOf(checked).evidence = { ...resultOf(task).evidence, tree }',
      breaks: 'landed trees pass',
    },
    'batch-check': {
      file: 'src/tasks/land/stack.ts',
      remove: "outcome === 'passed' && risks.length === 0",
      insert: 'true',
      breaks: 'landed trees pass',
    },
  },
  team: {
    'lease-watch': {
      file: 'src/team/runner/lease-file.ts',
      remove: 'lease?.id === id && lease.until > now && isAlive(lease.process)',
      insert: 'lease !== undefined',
      breaks: 'nothing twice',
    },
    'compare-and-swap': {
      file: 'src/workspaces/mirror.ts',
      remove: "'--no-follow-tags', `--force-with-lease=",
      insert: "'--force', `--force-with-lease=",
      breaks: 'nothing lost',
    },
  },
};

/** Builds a copy of the product without the protection, and runs that copy's campaign. True when it is caught. */
export async function isCaught({ file, remove, insert, breaks }, campaignArguments) {
  const copy = mkdtempSync(join(tmpdir(), 'dev-triangle-sabotage-'));
  try {
    // A scratch database in it may run as another user.
    chmodSync(copy, 0o711);
    const filter = (path) => !path.endsWith('node_modules');
    for (const entry of COPIED) cpSync(join(PROJECT, entry), join(copy, entry), { recursive: true, filter });
    symlinkSync(join(PROJECT, 'node_modules'), join(copy, 'node_modules'));
    const parts = readFileSync(join(copy, file), 'utf8').split(remove);
    if (parts.length !== 2) throw new Error(`${file} should hold "${remove}" once. Update test/chaos/sabotage.ts.`);
    writeFileSync(join(copy, file), parts.join(insert));
    await execa(process.execPath, ['scripts/build.mjs'], { cwd: copy });

    const report = join(copy, 'report.json');
    const campaign = [...process.execArgv, 'test/chaos/main.ts', ...campaignArguments, '--report', report];
    // With TMPDIR, the evidence of the expected violations goes when the copy does.
    await execa(process.execPath, campaign, { cwd: copy, env: { TMPDIR: copy }, stdio: 'inherit', reject: false });
    const violations = existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')).violations : [];
    return violations.some(({ promise }) => promise === breaks);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
