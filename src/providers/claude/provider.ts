import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';
import { cliAgent, refusesLaunch } from '../cli-agent.ts';
import { claudeNeeds } from './needs.ts';
import { claudeReader, SIGN_IN } from './reader.ts';

const SHELLS = ['Bash', 'PowerShell'];
const READING = ['Read', 'Glob', 'Grep', ...SHELLS];
const STREAMING = ['--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'];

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

  signInVariables: async () => [
    ...['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN', 'ANTHROPIC_BASE_URL'],
  ],

  // Claude checks its flags before it runs `auth status`, so one call tests both. The last flag takes no value, which
  // keeps a list of values in the profile's args from swallowing `auth status`.
  async examine(ask, _env, config) {
    const flags = [...ROLE_FLAGS.verifier, ...(config.args ?? []), ...STREAMING, '--strict-mcp-config'];
    const result = await ask([...flags, 'auth', 'status']);
    const signedIn = statusSchema.safeParse(tryParseJson(result.stdout)).data?.loggedIn;
    if (signedIn) return { ready: true, signedIn };
    return /^error: .*\boption\b/m.test(result.stderr) ? refusesLaunch(config, result) : { signedIn };
  },

  async launch({ config, role, prompt, reportServer: { name, ...server }, resumeSession, stateFolder }) {
    const servers = join(stateFolder, `claude-${role}-servers.json`);
    await writeAtomic(servers, JSON.stringify({ mcpServers: { [name]: { ...server, alwaysLoad: true } } }));
    // Claude expands `@file` and slash commands only in a message's last block, so the prompt is not the last.
    const content = [prompt, 'Begin.'].map((text) => ({ type: 'text', text }));
    return {
      args: [
        ...['--print', ...STREAMING],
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
  needs: claudeNeeds,
});
