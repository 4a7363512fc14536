import * as z from 'zod';
import { toolsOf } from '../src/base/serve.ts';
import { isRoutine } from '../src/base/tool.ts';

const INTRODUCTION = `# Tool reference

Generated from the declarations by \`npm run generate\`.

Every answer comes both as \`structuredContent\` and as JSON text, in under 12,000 characters. Lists page. An answer
that would be longer is cut, and has \`truncated\` and \`fullPath\`, a file with the whole. A failure has \`isError\`,
a sentence in \`error\` and a stable \`code\`. Unknown arguments are refused by name; \`null\` counts as left out.
`;

const EFFECTS = { reads: 'Only reads', adds: 'Adds or moves work on', destroys: 'Can end or overwrite something' };

/** `servers` maps the command that starts a server to its declaration. */
export async function toolReference(servers) {
  const sections = Object.entries(servers).map(async ([command, server]) => {
    const [name, tools] = [server.name, await toolsOf(server)];
    const index = tools.map((tool) => `[${tool.name}](#${tool.name.toLowerCase()})`).join(' · ');
    return [`## \`${command}\`\n\nServer name \`${name}\`. ${index}\n`, ...tools.map(describeTool)].join('\n');
  });
  return [INTRODUCTION, ...(await Promise.all(sections))].join('\n');
}

function describeTool(tool) {
  const { name, description, effect, returns, aliases = [], schema } = tool;
  const asks = isRoutine(tool) ? '' : ', and your client asks first';
  const rows = argumentRows(z.toJSONSchema(schema, { io: 'input' }));
  const table = ['| Argument | Type | Default | Notes |', '|---|---|---|---|', ...rows].join('\n');
  const also = aliases.length > 0 ? ` Also answers to ${aliases.map((alias) => `\`${alias}\``).join(', ')}.` : '';
  return `### ${name}\n\n${description}${also}\n\n${rows.length > 0 ? `${table}\n\n` : ''}${EFFECTS[effect]}${asks}. Returns: ${returns}\n`;
}

function argumentRows({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([key, property]) => {
    const fallback = property.default === undefined ? '' : `\`${JSON.stringify(property.default)}\``;
    const cells = [
      `\`${prefix}${key}\``,
      typeOf(property),
      required.includes(key) ? 'required' : fallback,
      notes(property),
    ];
    const row = `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
    return [
      row,
      ...argumentRows(property, `${prefix}${key}.`),
      ...argumentRows(property.items ?? {}, `${prefix}${key}[].`),
    ];
  });
}

function typeOf({ type, enum: choices, anyOf, items }) {
  if (choices) return choices.map((choice) => `\`${choice}\``).join(', ');
  if (anyOf) return anyOf.map(typeOf).join(' or ');
  return type === 'array' ? `list of ${typeOf(items ?? {})}` : [type ?? 'any'].flat().join(' or ');
}

function notes({ description, maxLength, maxItems, maximum }) {
  const most = (limit, unit) => limit < Number.MAX_SAFE_INTEGER && `At most ${limit.toLocaleString('en-US')}${unit}`;
  const parts = [
    description?.replace(/\.$/, ''),
    most(maxLength, ' characters'),
    most(maxItems, ' items'),
    most(maximum, ''),
  ];
  return parts.filter(Boolean).join('. ');
}
