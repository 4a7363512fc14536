import type { ProviderConfig, Usage, UsageLimit } from '../../ledger/common.ts';
import type { Ending } from '../../ledger/handoff.ts';
import type { Env } from '../base/home.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Stream } from '../system/spool.ts';
import type { AgentNeeds } from '../workspaces/sandbox/run.ts';

export type Role = 'worker' | 'verifier';

/** Whether a job could start now. */
export interface Readiness {
  /** Undefined for one that is installed, where only a real task would tell. */
  ready?: boolean;
  /** The program's path, for a provider that has one and found it. */
  command?: string;
  version?: string;
  /** Undefined where that cannot be told without spending the user's quota. */
  signedIn?: boolean;
  /** Set when `ready` is false: the cause and the fix. */
  problem?: string;
}

export interface ProviderBase {
  /** The variables with the secrets that we need to reach it. A job waits while its supervisor lacks one of them. */
  keys: readonly string[];
  /** Variables that hold no secret and that it depends on. A job records their values, and a local agent sees them. */
  settings: readonly string[];
  /** What a person should know before it is used on their account. */
  caution?: string;
  /** Set where it is known to report less than tokens and cost, so that a budget can say so beforehand. */
  reportsOnly?: 'tokens' | 'nothing';
  /** What is plainly missing, with the fix: a program or a key. Starts nothing, so every delegation can ask. */
  missing(config: ProviderConfig, env: Env): Promise<string | undefined>;
  /** Launches or calls it the way that a job would, with no work. `timeoutMs` bounds each question. */
  detect(config: ProviderConfig, runtime: Runtime, timeoutMs?: number): Promise<Readiness>;
}

export interface AgentRun {
  config: ProviderConfig;
  role: Role;
  /** Where the agent works. */
  folder: string;
  prompt: string;
  /** The handoff file, which holds the brief too: for a program that cannot be given a prompt of this length. */
  handoffPath: string;
  resultPath: string;
  timeoutSec: number;
  /** The `sessionId` of an earlier outcome, to go on from. That run had the same `folder` and `stateFolder`. */
  resumeSession?: string;
  /** The one MCP server that the agent gets. */
  reportServer: { name: string; command: string; args: string[]; env: Record<string, string> };
  /** An existing private folder outside any repository, for files that the launch needs. The agent can only read it. */
  stateFolder: string;
  /** The allowlisted environment that the agent will have. */
  env: Env;
}

export interface Launch {
  /** An absolute path. */
  command: string;
  args: string[];
  /** Default: the run's folder. */
  cwd?: string;
  /** Added to the run's environment. */
  env?: Record<string, string>;
  stdin?: string;
  /** Added to its stdin, which is a file, a moment before it is ended: for a program that has something to wind up. */
  stopLine?: string;
  /** The program's version, for the record. */
  version?: string;
}

export interface AgentOutcome {
  ending: Exclude<Ending, 'interrupted'>;
  /** Unless it finished: the cause and the fix, in a sentence or two. */
  detail?: string;
  /** With the ending `quota`, where the agent says when that ends. `usageLimitIn` reads it from words. */
  limit?: UsageLimit;
  sessionId?: string;
  finalMessage?: string;
  /** Of this run alone, unless `usageIsCumulative`. */
  usage?: Usage;
  /** The usage includes the session's earlier runs. */
  usageIsCumulative?: boolean;
  /** `resumeSession` no longer exists, and nothing was done. Run again without it. */
  sessionGone?: boolean;
}

/** Reads one run's output in bounded memory. After a restart, a new reader is given the output from its start. */
export interface OutputReader {
  /** Returns `stop` when the agent is waiting for something that will not come, such as a sign-in. */
  line(stream: Stream, text: string): 'stop' | undefined;
  /** `exitCode` is undefined when the agent was ended. */
  outcome(exitCode: number | undefined): AgentOutcome;
}

/** A program on this machine. It can be worker or verifier. */
export interface LocalAgent extends ProviderBase {
  runs: 'locally';
  /** The variables from which the CLI would take a key, and the address that the key is for. */
  signInVariables?(env: Env): Promise<string[]>;
  /** `detect` takes seconds and the network, so a delegation goes by its answer of the last day. */
  isSlowToDetect?: boolean;
  /** Throws `program_not_found` when the program is missing. */
  launch(run: AgentRun): Promise<Launch>;
  reader(run: AgentRun): OutputReader;
  /** What it cannot work without inside the sandbox, such as its sign-in and its sessions. */
  needs?(run: AgentRun): Promise<AgentNeeds>;
  /** True when the launch only opens the user's editor and exits: the report comes later, and nothing is ended. */
  handsOver?(config: ProviderConfig, env: Env): boolean;
}
