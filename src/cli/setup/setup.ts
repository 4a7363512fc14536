import { parseArguments } from '../../base/tool.ts';
import type { Approval } from '../../setup/approval.ts';
import type { ClientName } from '../../setup/clients/clients.ts';
import { setupSchema } from '../../setup/options.ts';
import { configurationFor } from '../../setup/print.ts';
import { type Plan, planRemoval, planSetup } from '../../setup/setup.ts';
import { createRuntime } from '../../system/runtime.ts';
import { canAsk, confirm } from '../confirm.ts';
import { EXIT, type OutputOptions, printResult } from '../output.ts';
import { describeOutcome, describePlan, type SetupResult } from './render.ts';

interface Flags extends OutputOptions {
  approve?: boolean;
  approveAll?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  remove?: boolean;
  print?: true | ClientName;
}

export async function runSetup(flags: Flags): Promise<void> {
  const { approve, approveAll, dryRun = false, yes, remove = false, print, json, ...rest } = flags;
  const options = { ...parseArguments('setup', setupSchema, rest), approval: approvalOf(flags) };
  const runtime = createRuntime();
  if (print) {
    const { settings, text } = await configurationFor(print === true ? undefined : print, options, runtime);
    return printResult(settings, { json }, () => text);
  }

  const plan = remove ? await planRemoval(runtime) : await planSetup(options, runtime);
  const result = summarize(plan, dryRun);
  if (!json) printResult(result, {}, describePlan);
  if (!dryRun && plan.changes.length > 0) {
    // With no terminal there is nobody to ask, and running the command was the answer.
    if (!yes && !json && canAsk() && !(await confirm('Go ahead?', true))) {
      process.exitCode = EXIT.failed;
      return printResult({}, {}, () => 'Nothing was changed. `dev-triangle setup --help` shows how to choose.');
    }
    result.changes = [];
    for (const { perform, ...change } of plan.changes) result.changes.push({ ...change, backup: await perform() });
  }
  printResult(result, { json }, (safe) => describeOutcome(safe, remove));
}

function approvalOf({ approve, approveAll }: Flags): Approval | undefined {
  if (approveAll) return 'all';
  return approve === undefined ? undefined : approve ? 'routine' : 'none';
}

function summarize({ profile, agents, changes, notes }: Plan, dryRun: boolean): SetupResult {
  return {
    dryRun,
    profile: profile && {
      name: profile.name,
      orchestrator: profile.orchestrator,
      worker: profile.worker,
      verifier: profile.verifier,
    },
    agents,
    changes: changes.map(({ path, actions }) => ({ path, actions })),
    notes,
  };
}
