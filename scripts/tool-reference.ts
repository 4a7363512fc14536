import * as z from 'zod';
import { toolsOf } from '../src/base/serve.ts';
import { isRoutine } from '../src/base/tool.ts';

const INTRODUCTION = `# Tool reference

Generated from the declarations by \`npm run generate\`.

Every answer comes both as \`structuredContent\` and as JSON text, in under 12,000 characters. Lists page. An answer
that would be longer is cut, and has \`truncated\` and \`fullPath\`, a file with the whole. A failure has \`isError\`,
a sentence in \`error\` and a stable \`code\`. Unknown arguments are refused by name; \`null\` counts as left out.

An argument in **bold** is required. A limit on a string counts characters, and one on a list counts items.
`;

const EFFECTS = { reads: 'Only reads', adds: 'Only adds', destroys: 'Can end or overwrite' };

/** `servers` maps the command that starts a server to its declaration. */
export async function toolReference(servers) {
  const sections = Object.entries(servers).map(async ([command, server]) => {
    const [name, tools] = [server.name, await toolsOf(server)];
    return [`## \`${command}\`\n\nServer name \`${name}\`.\n`, ...tools.map(describeTool)].join('\n');
  });
  return [INTRODUCTION, ...(await Promise.all(sections))].join('\n');
}

function describeTool(tool) {
  const { name, description, effect, returns, aliases = [], schema } = tool;
  const asks = isRoutine(tool) ? '' : '; your client asks first';
  const lines = argumentLines(z.toJSONSchema(schema, { io: 'input' }));
  const also = aliases.length > 0 ? ` Also answers to ${aliases.map((alias) => `\`${alias}\``).join(', ')}.` : '';
  return `### ${name}\n\n${description}${also}\n\n${lines.length > 0 ? `${lines.join('\n')}\n\n` : ''}${EFFECTS[effect]}${asks}. Returns: ${returns}\n`;
}

function argumentLines({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([key, property]) => {
    const name = `\`${prefix}${key}\``;
    const fallback = property.default === undefined ? '' : `, default \`${JSON.stringify(property.default)}\``;
    const note = property.description ? `. ${property.description.replace(/\.$/, '')}` : '';
    return [
      `- ${required.includes(key) ? `**${name}**` : name}: ${typeOf(property)}${limitOf(property)}${fallback}${note}`,
      ...argumentLines(property, `${prefix}${key}.`),
      ...argumentLines(property.items ?? {}, `${prefix}${key}[].`),
    ];
  });
}

function typeOf({ type, enum: choices, anyOf, items }) {
  if (choices) return choices.map((choice) => `\`${choice}\``).join(', ');
  if (anyOf) return anyOf.map(typeOf).join(' or ');
  return type === 'array' ? `list of ${typeOf(items ?? {})}` : [type ?? 'any'].flat().join(' or ');
}

function limitOf({ maxLength, maxItems, maximum }) {
  const limit = maxLength ?? maxItems ?? maximum;
  return limit < Number.MAX_SAFE_INTEGER ? ` ≤${limit.toLocaleString('en-US')}` : '';
}
