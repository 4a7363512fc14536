import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import which from 'which';
import { readSettings } from '../../src/setup/settings/file.ts';
import { planRemoval, planSetup } from '../../src/setup/setup.ts';
import { PROJECT, sandbox, writeFiles } from '../support/index.ts';

export const CODEX = '.codex/config.toml';
export const CLAUDE = '.claude.json';
export const CLAUDE_RULES = '.claude/settings.json';
export const GEMINI = '.gemini/settings.json';
export const GEMINI_POLICY = '.gemini/policies/dev-triangle-dev_triangle.toml';
export const AGY = '.gemini/config/mcp_config.json';
export const AGY_RULES = '.gemini/antigravity-cli/settings.json';

/** A sandbox with git and these agents on its PATH and nothing else, so that no agent of the developer's is found. */
export function machine(agents = {}, env = {}) {
  const box = sandbox(env);
  const git = which.sync('git');
  if (process.platform !== 'win32') symlinkSync(git, join(box.bin, 'git'));
  box.env.PATH = process.platform === 'win32' ? [box.bin, dirname(git)].join(delimiter) : box.bin;
  const agent = (name, state) => box.install(name, join(PROJECT, 'test/fakes/idle-cli.mjs'), name, state);
  for (const [name, state] of Object.entries(agents)) agent(name, state);

  const perform = async (plan) => {
    const backups = [];
    for (const change of plan.changes) backups.push(await change.perform());
    return { ...plan, backups };
  };
  return Object.assign(box, {
    agent,
    setup: async (options = {}) => perform(await planSetup(options, box.runtime())),
    remove: async () => perform(await planRemoval(box.runtime())),
    write: (files) => writeFiles(box.userHome, files),
    text: (file) => readFileSync(join(box.userHome, file), 'utf8'),
    settings: async (file) => (await readSettings(join(box.userHome, file))).settings,
    /** Every file below HOME, with its content. */
    files: () =>
      Object.fromEntries(
        readdirSync(box.userHome, { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map((entry) => join(entry.parentPath, entry.name))
          .map((path) => [relative(box.userHome, path), readFileSync(path, 'utf8')]),
      ),
  });
}
