// Stands in for Codex, Claude Code or Gemini CLI as far as they are asked whether they can work, in the words of the
// real programs. Anything else is a usage error. test/agents/readiness.test.ts asks the real ones.
import { appendFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const [name, state, ...args] = process.argv.slice(2);
const asked = `${name} ${args.join(' ')}`;
const signedIn = state !== 'signed-out' || (name === 'claude' && Boolean(process.env.ANTHROPIC_API_KEY));
const NO_INPUT = 'No input provided via stdin.';

function quit(exitCode, ...lines) {
  for (const line of lines) console.error(line);
  process.exitCode = exitCode;
}

function gemini() {
  appendFileSync(join(homedir(), '..', 'gemini-probes'), '.');
  if (!signedIn) return quit(41, 'Manual authorization is required but the current session is non-interactive.');
  if (state === 'strict' && args.includes('yolo')) {
    return quit(52, 'YOLO mode is disabled by "secureModeEnabled" setting.');
  }
  const refusal = { personal: 'IneligibleTierError: Not for individuals.', expired: 'Error: invalid_grant' }[state];
  return quit(42, ...(refusal && args.includes('--debug') ? [`Error authenticating: ${refusal}`] : []), NO_INPUT);
}

if (args[0] === '--version') console.log('1.2.3');
else if (asked === 'codex login status') quit(signedIn ? 0 : 1);
else if (asked === 'codex sandbox -- true') {
  if (state === 'no-sandbox') quit(1, 'bwrap: No permissions to create a new namespace');
} else if (state === 'old') quit(2, `error: unknown option '${args.findLast((arg) => arg.startsWith('--'))}'`);
else if (asked.startsWith('codex exec ')) quit(1, 'No prompt provided via stdin.');
else if (/^claude .*auth status$/.test(asked)) console.log(JSON.stringify({ loggedIn: signedIn }));
else if (name === 'gemini' && args[0] !== 'mcp') gemini();
else quit(2);
