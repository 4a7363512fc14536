import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, REPORT_BIN, writeFiles } from '../support/sandbox.ts';
import { outsidePid } from './process-note.mjs';

const FAKE = join(PROJECT, 'test/fakes/agy.mjs');

/** One thing that the model does. A denial, a timeout or a failure ends the turn. No steps: it stays silent. */
type Step =
  | { say: string }
  /** A raw line on stdout or stderr. */
  | { print: string }
  | { warn: string }
  | { write: Record<string, string> }
  /** `git apply` of this file; for `true`, of the first .patch file that the prompt names. */
  | { applyPatch: string | true }
  /** A real shell command in the work folder. */
  | { run: string }
  /** Through the report server. What is left out comes from the commands so far: pass, unless one failed. */
  | { report: Record<string, unknown> }
  /** This exact text to RESULT_PATH; for `true`, an honest report with the marker. Denied outside its workspace. */
  | { resultFile: string | true }
  | { deny: 'mcp' | 'command' | 'write_file' }
  | { timeOut: true }
  | { askSignIn: true }
  | { fail: { status: string; code: number; message: string } }
  | { exit: number }
  /** A child that ignores SIGTERM and holds stdout. */
  | { forkChild: { detached?: boolean } }
  /** Until `release(name)`, or until a file is at this absolute path. */
  | { holdUntil: string };

interface Script {
  steps?: Step[];
  /** The steps of the first run, the second, and so on. The last repeats. */
  runs?: Step[][];
  version?: string;
  signedIn?: boolean;
  /** What `agy models` fails with. */
  modelsError?: string;
  /** The name on PATH. `agy` (the default) and `antigravity-ide` act as those; any other takes `FLAG PROMPT`. */
  name?: string;
  /** Whether agy's files hold the report server, as after `setup`. Default: unless a step is `resultFile`. */
  registered?: boolean;
  /** Whether they hold its allow rule too. Default: true. */
  allowed?: boolean;
}

/** Puts the fake agy on the sandbox's PATH. Call it again to change the script: the records stay. */
export function installAgy(sandbox, script: Script | Step[] = {}) {
  const full = Array.isArray(script) ? { steps: script } : script;
  const usesResultFile = [full.steps ?? [], ...(full.runs ?? [])].flat().some((step) => 'resultFile' in step);
  const { name = 'agy', registered = !usesResultFile, allowed = true } = full;
  // Among agy's own state, which it may write inside the sandbox.
  const stateFolder = join(sandbox.userHome, '.gemini/antigravity-cli/fake');
  writeFiles(stateFolder, { 'script.json': full });
  if (registered) {
    const server = { command: process.execPath, args: [REPORT_BIN], env: { DEV_TRIANGLE_HOME: sandbox.home } };
    const allow = allowed ? ['mcp(dev-triangle-report/complete_dev_triangle_handoff)'] : [];
    writeFiles(join(sandbox.userHome, '.gemini'), {
      'config/mcp_config.json': { mcpServers: { 'dev-triangle-report': server } },
      'antigravity-cli/settings.json': { permissions: { allow } },
    });
  }

  const records = (file) => () => {
    const path = join(stateFolder, file);
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  };
  const pidOf = (note) => outsidePid(note, sandbox.userHome);
  return {
    command: sandbox.install(name, FAKE, { agy: 'agy', 'antigravity-ide': 'ide' }[name] ?? 'plain'),
    /** Each run so far: argv, env, cwd, pid, prompt and conversationId. */
    runs: () => records('runs.jsonl')().map((run) => ({ ...run, pid: pidOf(run) })),
    /** What the report server answered. */
    reports: records('reports.jsonl'),
    /** The pids from `forkChild`. */
    children: () => records('children.jsonl')().map(pidOf),
    release: (hold) => writeFiles(stateFolder, { [hold]: '' }),
  };
}
