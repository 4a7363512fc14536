import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';
import { cliAgent } from '../cli-agent.ts';
import { claudeReader, SIGN_IN } from './reader.ts';

const SHELLS = ['Bash', 'PowerShell'];
const READING = ['Read', 'Glob', 'Grep', ...SHELLS];

const ROLE_FLAGS = {
  worker: ['--tools', [...READING, 'Edit', 'Write', 'NotebookEdit'].join(), '--permission-mode', 'acceptEdits'],
  // The project's settings and hooks are part of the change under review, so they do not configure its reviewer.
  verifier: ['--tools', READING.join(), '--permission-mode', 'dontAsk', '--setting-sources', 'user'],
};

const statusSchema = z.object({ loggedIn: z.boolean() });

/** Claude Code: `claude -p` with the file and shell tools. The user's own deny rules and sandbox still apply. */
export const claudeProvider = cliAgent({
  program: 'claude',
  install: '@anthropic-ai/claude-code',
  signIn: SIGN_IN,
  settings: ['CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_GIT_BASH_PATH'],

  isSignedIn: async (ask) =>
    statusSchema.safeParse(tryParseJson((await ask(['auth', 'status'])).stdout)).data?.loggedIn,

  async launch({ config, role, prompt, reportServer: { name, ...server }, resumeSession, stateFolder }) {
    const servers = join(stateFolder, `claude-${role}-servers.json`);
    await writeAtomic(servers, JSON.stringify({ mcpServers: { [name]: { ...server, alwaysLoad: true } } }));
    // Only the last block of a message is searched for `@file` and slash commands.
    const content = [prompt, 'Begin.'].map((text) => ({ type: 'text', text }));
    return {
      args: [
        ...['--print', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'],
        ...['--strict-mcp-config', '--mcp-config', servers, '--allowedTools', [`mcp__${name}`, ...SHELLS].join()],
        ...ROLE_FLAGS[role],
        ...(config.model ? ['--model', config.model] : []),
        ...(resumeSession ? ['--resume', resumeSession] : []),
        ...(config.args ?? []),
      ],
      stdin: `${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`,
    };
  },

  reader: claudeReader,
});
