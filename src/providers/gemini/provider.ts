import { join } from 'node:path';
import { writeAtomic } from '../../base/files.ts';
import { cliAgent } from '../cli-agent.ts';
import type { AgentRun } from '../contract.ts';
import { EXIT, geminiReader, SIGN_IN } from './reader.ts';

/** An untrusted folder's settings are ignored. Without a browser, a missing sign-in fails instead of waiting. */
const UNATTENDED = { GEMINI_CLI_TRUST_WORKSPACE: 'true', NO_BROWSER: 'true' };

/**
 * Gemini CLI. It takes a server only from the settings of the folder that it starts in, so it starts in a folder of
 * ours, with the work folder added. Nothing is written to the repository, and the repository's settings never load.
 */
export const geminiProvider = cliAgent({
  program: 'gemini',
  install: '@google/gemini-cli',
  signIn: SIGN_IN,
  settings: [
    ...['GEMINI_CLI_HOME', 'GEMINI_MODEL', 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_LOCATION'],
    ...['GOOGLE_GENAI_USE_VERTEXAI', 'GOOGLE_GENAI_USE_GCA'],
  ],

  // It has no command for this, but it checks the sign-in before it finds that there is no prompt.
  async isSignedIn(ask) {
    const { exitCode } = await ask(['--allowed-mcp-server-names', 'none'], UNATTENDED);
    return exitCode === EXIT.badInput || (exitCode === EXIT.signedOut ? false : undefined);
  },

  async launch(run) {
    const { config, reportServer, resumeSession } = run;
    const cwd = join(run.stateFolder, `gemini-${run.role}`);
    await writeAtomic(join(cwd, '.gemini', 'settings.json'), JSON.stringify(settingsFor(run)));
    const choosesMode = config.args?.some((arg) => /^(--approval-mode|--yolo$|-y$)/.test(arg));
    return {
      args: [
        ...['--allowed-mcp-server-names', reportServer.name, '--output-format', 'stream-json'],
        // Every other mode denies a command in an added folder, whatever the rules say. Deny rules still hold.
        ...(choosesMode ? [] : ['--approval-mode', 'yolo']),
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
});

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
