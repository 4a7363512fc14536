// Stands in for Codex, Claude Code or Gemini CLI as far as setup and doctor ask: its version and its sign-in.
// Anything else is a usage error. test/agents/setup.test.ts covers the real programs.
const [name, state, ...args] = process.argv.slice(2);
const signedIn = state === 'signed-in';
const asked = `${name} ${args.join(' ')}`;

if (args[0] === '--version') console.log('1.2.3');
else if (asked === 'codex login status') process.exitCode = signedIn ? 0 : 1;
else if (asked === 'claude auth status') console.log(JSON.stringify({ loggedIn: signedIn }));
else if (name === 'gemini' && args[0] !== 'mcp') process.exitCode = signedIn ? 42 : 41;
else process.exitCode = 2;
