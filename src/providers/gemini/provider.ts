import { join } from 'node:path';
import type { ProviderConfig } from '../../../ledger/common.ts';
import { writeAtomic } from '../../base/files.ts';
import { cliAgent, refusesLaunch } from '../cli-agent.ts';
import type { AgentRun } from '../contract.ts';
import { causeOf } from '../program.ts';
import { geminiNeeds } from './needs.ts';
import { EXIT, geminiReader, SIGN_IN } from './reader.ts';

/** Trust makes Gemini read the settings that we write. Without a browser, a missing sign-in fails and does not wait. */
const UNATTENDED = { GEMINI_CLI_TRUST_WORKSPACE: 'true', NO_BROWSER: 'true' };

/**
 * Gemini CLI. It takes a server only from the settings of the folder that it starts in, so it starts in a folder of
 * ours, with the work folder added. Nothing is written to the repository, and the repository's settings never load.
 */
export const geminiProvider = cliAgent({
  program: 'gemini',
  install: '@google/gemini-cli',
  signIn: SIGN_IN,
  reportsOnly: 'tokens',
  isSlowToDetect: true,
  settings: [
    ...['GEMINI_CLI_HOME', 'GEMINI_MODEL', 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_LOCATION'],
    ...['GOOGLE_GENAI_USE_VERTEXAI', 'GOOGLE_GENAI_USE_GCA'],
  ],

  signInVariables: async () => ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GEMINI_BASE_URL'],

  // Gemini has no status command. Started with no prompt, it signs in, reads its flags and stops, with the same exit
  // code whether or not the account was refused: only the debug output tells.
  async examine(ask, _env, config) {
    const flags = [...modeFlags(config), ...(config.args ?? []), '--debug', '--allowed-mcp-server-names', 'none'];
    const result = await ask(flags, UNATTENDED);
    const refusal = /^Error authenticating:/m;
    if (result.exitCode === EXIT.signedOut) return { signedIn: false };
    if (refusal.test(result.stderr)) {
      const problem = `${config.name} could not sign in (${causeOf(result, refusal)}). ${SIGN_IN}`;
      return { ready: false, signedIn: false, problem };
    }
    const strictBy = /YOLO mode is disabled by (?:the )?"(\w+)"/.exec(result.stderr)?.[1];
    if (strictBy) {
      const setting = strictBy === 'secureModeEnabled' ? 'admin.secureModeEnabled' : 'security.disableYoloMode';
      const problem = `Gemini's setting ${setting} forbids --approval-mode yolo, which a task needs to run commands`;
      return { ready: false, problem: `${problem}. Have it switched off, or choose another agent.` };
    }
    if (result.exitCode === EXIT.badInput && /No input/.test(result.stderr)) return { ready: true, signedIn: true };
    return result.timedOut ? {} : refusesLaunch(config, result);
  },

  async launch(run) {
    const { config, reportServer, resumeSession } = run;
    const cwd = join(run.stateFolder, `gemini-${run.role}`);
    await writeAtomic(join(cwd, '.gemini', 'settings.json'), JSON.stringify(settingsFor(run)));
    return {
      args: [
        ...['--allowed-mcp-server-names', reportServer.name, '--output-format', 'stream-json'],
        ...modeFlags(config),
        ...(config.model ? ['--model', config.model] : []),
        ...(resumeSession ? ['--resume', resumeSession] : []),
        ...(config.args ?? []),
      ],
      cwd,
      env: UNATTENDED,
      stdin: promptFor(run),
    };
  },

  reader: geminiReader,
  needs: geminiNeeds,
});

/** Only yolo lets a command run in an added folder, as the work folder is. The user's deny rules still hold. */
function modeFlags({ args = [] }: ProviderConfig): string[] {
  return args.some((arg) => /^(--approval-mode|--yolo$|-y$)/.test(arg)) ? [] : ['--approval-mode', 'yolo'];
}

function settingsFor({ folder, role, reportServer: { name, ...server } }: AgentRun) {
  return {
    mcpServers: { [name]: { ...server, trust: true } },
    context: { includeDirectories: [folder], loadMemoryFromIncludeDirectories: true },
    tools: { exclude: ['web_fetch', ...(role === 'verifier' ? ['write_file', 'replace'] : [])] },
  };
}

/** Gemini replaces `@name` with a file's content unless a backslash precedes it, and leaves the backslash in. */
function promptFor({ folder, prompt }: AgentRun): string {
  const text =
    `Work in ${folder}, and not in the folder that you were started in: give file tools absolute paths, and give ` +
    `shell commands that folder as dir_path.\n\n${prompt}`;
  if (!text.includes('@')) return text;
  return `Each at sign below has had one backslash put before it, which is not part of the text. ${text.replaceAll('@', '\\@')}`;
}
