import { reportInput } from '../../../ledger/report.ts';
import { defineTool, type Tool } from '../../base/tool.ts';
import { name } from '../../base/validate.ts';
import type { Runtime } from '../../system/runtime.ts';
import { createInput, resultInput, runInput } from './input.ts';

const create = defineTool({
  name: 'create_antigravity_handoff',
  description: 'Write a verification brief for Antigravity.',
  effect: 'adds',
  routine: true,
  returns: 'handoff, suggestedPrompt',
  input: createInput,
  run: async (args, runtime: Runtime) => (await import('./create.ts')).createVerification(runtime, args),
});

const detect = defineTool({
  name: 'antigravity_detect_cli',
  description: 'Find the Antigravity CLI.',
  effect: 'reads',
  returns: 'available, command, commandKind, checked, note',
  input: { command: name().optional() },
  run: async (args, runtime: Runtime) => (await import('./run.ts')).detectCli(runtime, args),
});

const run = defineTool({
  name: 'run_antigravity_handoff',
  description: 'Queue a handoff. Returns at once unless waitForResult; job_wait waits.',
  effect: 'adds',
  routine: true,
  openWorld: true,
  returns:
    'handoff, status, exitCode, executionStyle, resultPath, stdoutTail, stderrTail, result and timedOut (after a ' +
    'wait). A dry run: dryRun, commandLine, available, resultPath, resultMarker',
  input: runInput,
  run: async (args, runtime: Runtime, caller) => (await import('./run.ts')).runVerification(runtime, args, caller),
});

const getResult = defineTool({
  name: 'antigravity_get_result',
  description: "Read a handoff's report.",
  effect: 'reads',
  returns: 'handoff, status, result {ready, path, content, marker}',
  input: resultInput,
  run: async (args, runtime: Runtime, caller) => (await import('./result.ts')).fetchResult(runtime, args, caller),
});

const submit = defineTool({
  name: 'submit_antigravity_result',
  description: "Record a handoff's report by hand.",
  effect: 'destroys',
  returns: 'handoff, status, accepted, result',
  input: reportInput,
  run: async (args, runtime: Runtime) => (await import('./result.ts')).submitResult(runtime, args),
});

export const antigravityTools: Tool<Runtime>[] = [create, detect, run, getResult, submit];
