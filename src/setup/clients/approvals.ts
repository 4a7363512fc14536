import { dirname, join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Env } from '../../base/home.ts';
import { plural } from '../../base/text.ts';
import { readSettings } from '../settings/file.ts';
import { listAt, recordAt, valueAt, withValue } from '../settings/tree.ts';
import type { Approvals } from './client.ts';

const ALLOW_LIST = ['permissions', 'allow'];

/** Codex: a mode for the server, and one for each tool, in the server's entry. */
export function modesInEntry(file: (env: Env) => string): Approvals {
  const key = 'default_tools_approval_mode';
  const modeOf = (entry: unknown, tool: string) => valueAt(entry, ['tools', tool, 'approval_mode']);
  const approvedIn = (entry: unknown) =>
    Object.keys(recordAt(entry, 'tools')).filter((tool) => modeOf(entry, tool) === 'approve');

  function approving(existing: unknown, tools: readonly string[]): unknown {
    // Left to itself, Codex runs any tool unasked that stays on this machine and overwrites nothing.
    let entry = withValue(existing, [key], 'prompt');
    for (const tool of approvedIn(entry).filter((each) => !tools.includes(each))) {
      const hasOtherKeys = Object.keys(recordAt(entry, 'tools', tool)).length > 1;
      entry = withValue(entry, hasOtherKeys ? ['tools', tool, 'approval_mode'] : ['tools', tool], undefined);
    }
    for (const tool of tools.filter((each) => modeOf(entry, each) === undefined)) {
      entry = withValue(entry, ['tools', tool, 'approval_mode'], 'approve');
    }
    return entry;
  }

  return {
    key,
    read: async (_server, entry) => ({ everything: entry[key] === 'approve', tools: approvedIn(entry) }),
    runsUnasked: async (_server, tool, entry) => (modeOf(entry, tool) ?? entry[key]) === 'approve',
    edits: (server, tools, env) => [
      {
        path: file(env),
        describe: () => summary(server, tools),
        apply: (settings) =>
          withValue(settings, ['mcp_servers', server], approving(recordAt(settings, 'mcp_servers', server), tools)),
      },
    ],
  };
}

interface RuleForms {
  /** The rule for one tool. With `*`, for all of them. */
  tool(server: string, tool: string): string;
  server?(server: string): string;
}

/** Claude Code and agy: rules in the `permissions.allow` list of a settings file. */
export function allowList(file: (env: Env) => string, forms: RuleForms, projectFiles: string[] = []): Approvals {
  /** The tool that a rule is for, `*` for the whole server, or undefined for another's rule. */
  function subjectOf(rule: unknown, server: string): string | undefined {
    if (rule === forms.server?.(server)) return '*';
    const [before = '', after = ''] = forms.tool(server, '\0').split('\0');
    const isOurs = typeof rule === 'string' && rule.startsWith(before) && rule.endsWith(after);
    return isOurs ? rule.slice(before.length, rule.length - after.length) : undefined;
  }

  return {
    async read(server, _entry, env) {
      const rules = listAt((await readSettings(file(env))).settings, ...ALLOW_LIST);
      const subjects = rules.flatMap((rule) => subjectOf(rule, server) ?? []);
      return { everything: subjects.includes('*'), tools: subjects.filter((subject) => subject !== '*') };
    },
    async runsUnasked(server, tool, _entry, env, project) {
      const files = await Promise.all(
        [file(env), ...projectFiles.map((name) => join(project, name))].map(readSettings),
      );
      const isIn = (list: string) =>
        files.some(({ settings }) =>
          listAt(settings, 'permissions', list).some((rule) => [tool, '*'].includes(subjectOf(rule, server) ?? '')),
        );
      return isIn('allow') && !isIn('ask') && !isIn('deny');
    },
    edits(server, tools, env) {
      const rules: unknown[] = tools.map((tool) => forms.tool(server, tool));
      const apply = (settings: unknown) => {
        const allowed = listAt(settings, ...ALLOW_LIST);
        const kept = allowed.filter((rule) => rules.includes(rule) || subjectOf(rule, server) === undefined);
        const added = rules.filter((rule) => !kept.includes(rule));
        const isDone = kept.length === allowed.length && added.length === 0;
        return isDone ? settings : withValue(settings, ALLOW_LIST, [...kept, ...added]);
      };
      return [{ path: file(env), apply, describe: () => summary(server, tools) }];
    },
  };
}

/** Gemini CLI: `trust` in the entry is all or nothing, so single tools go in a policy file of ours. */
export function policyFile(serversFile: (env: Env) => string): Approvals {
  const pathOf = (server: string, env: Env) =>
    join(dirname(serversFile(env)), 'policies', `dev-triangle-${server}.toml`);
  const allowed = async (server: string, env: Env) =>
    listAt((await readSettings(pathOf(server, env))).settings, 'rule', 0, 'toolName').map(String);
  return {
    key: 'trust',
    read: async (server, entry, env) => ({ everything: entry.trust === true, tools: await allowed(server, env) }),
    runsUnasked: async (server, tool, entry, env) =>
      entry.trust === true || (await allowed(server, env)).includes(tool),
    edits(server, tools, env) {
      const trust = ['mcpServers', server, 'trust'];
      // The lowest priority, so that any rule of the user's own wins. Plan mode stays read-only.
      const rule = {
        mcpName: server,
        toolName: tools,
        decision: 'allow',
        priority: 0,
        modes: ['default', 'autoEdit', 'yolo'],
      };
      const policy = tools.length > 0 ? { rule: [rule] } : {};
      return [
        {
          path: serversFile(env),
          describe: () => `no longer trust every tool of ${server}`,
          apply: (settings) => (valueAt(settings, trust) === true ? withValue(settings, trust, undefined) : settings),
        },
        {
          path: pathOf(server, env),
          describe: () => summary(server, tools),
          apply: () => policy,
          wholeText:
            tools.length > 0 ? `# Written by \`dev-triangle setup\`, which replaces it.\n${stringify(policy)}` : '',
        },
      ];
    },
  };
}

function summary(server: string, tools: readonly string[]): string {
  if (tools.length === 0) return `approve no tool of ${server}`;
  return `approve ${plural(tools.length, 'tool')} of ${server}, and no others`;
}
