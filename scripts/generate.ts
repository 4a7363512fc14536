// Writes the files that are derived from declarations. With --check, fails instead when one is stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { DECISION_STATUSES, RUNNING_STATUSES } from '../ledger/task.ts';
import { reportServer } from '../report-server/server.ts';
import { toolsOf } from '../src/base/serve.ts';
import { isRoutine, listing } from '../src/base/tool.ts';
import { TRANSITIONS } from '../src/core/events.ts';
import { TOOL_GROUPS } from '../src/mcp/control/tools.ts';
import { SERVERS } from '../src/mcp/servers.ts';
import { profileJsonSchema } from '../src/providers/profile-schema.ts';
import { toolReference } from './tool-reference.ts';

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const groups = Object.entries(TOOL_GROUPS).map(([group, tools]) => [group, tools.map(listing)]);

async function approvals(server) {
  const tools = await toolsOf(server);
  const names = (some) => some.map(({ name }) => name);
  return { routine: names(tools.filter(isRoutine)), asked: names(tools.filter((tool) => !isRoutine(tool))) };
}

function transitionTable() {
  const rows = Object.entries(TRANSITIONS).map(
    ([event, { when, from, to }]) => `| \`${event}\` | ${when} | ${statusWords(from)} | ${statusWords(to)} |`,
  );
  return ['| Event | When | From | To |', '|---|---|---|---|', ...rows].join('\n');
}

function statusWords(statuses) {
  const groups = Object.entries({ '*running*': RUNNING_STATUSES, '*waiting*': DECISION_STATUSES }).filter(
    ([, members]) => members.every((status) => statuses.includes(status)),
  );
  const others = statuses.filter((status) => !groups.some(([, members]) => members.includes(status)));
  return [...groups.map(([name]) => name), ...others].join(', ');
}

/** A hand-written page, with the text between its two `generated` comments replaced. */
function withGenerated(name, text) {
  const page = readFileSync(new URL(`../${name}`, import.meta.url), 'utf8');
  const [before, , after] = page.split(/(?<=<!-- generated -->\n)|(?=<!-- \/generated -->)/);
  return `${before}${text}\n${after}`;
}

const files = {
  'docs/architecture.md': withGenerated('docs/architecture.md', transitionTable()),
  'src/setup/tools.generated.json': json({
    dev_triangle: await approvals(await SERVERS.control()),
    'dev-triangle-report': await approvals(reportServer),
    overseer: await approvals(await SERVERS.overseer()),
    sysmledgraph: await approvals(await SERVERS.sysmledgraph()),
  }),
  'src/mcp/control/listing.generated.json': json(Object.fromEntries(groups)),
  'docs/tools.md': await toolReference({
    'dev-triangle mcp': await SERVERS.control(),
    'dev-triangle-report': reportServer,
    'dev-triangle mcp overseer': await SERVERS.overseer(),
    'dev-triangle mcp sysmledgraph': await SERVERS.sysmledgraph(),
  }),
  'profiles/profile.schema.json': json(profileJsonSchema()),
};

for (const [name, content] of Object.entries(files)) {
  const url = new URL(`../${name}`, import.meta.url);
  if (!process.argv.includes('--check')) {
    writeFileSync(url, content);
  } else if (readFileSync(url, 'utf8') !== content) {
    console.error(`${name} is stale. Run \`npm run generate\` and commit the result.`);
    process.exitCode = 1;
  }
}
