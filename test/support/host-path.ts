import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join, parse, resolve } from 'node:path';

const AGENTS = ['codex', 'claude', 'gemini', 'agy', 'antigravity', 'antigravity-ide', 'opencode', 'copilot', 'qwen'];
const isAgent = (file) => AGENTS.includes(parse(file).name.toLowerCase());
const holdsAgent = (folder) =>
  AGENTS.some((name) => ['', '.exe', '.cmd'].some((end) => existsSync(join(folder, name + end))));

/**
 * The developer's PATH with no agent CLI on it, since the product would find one and give it work. A folder that holds
 * one is replaced by a folder below `scratch` with links to its other programs.
 */
export function pathWithoutAgents(scratch, path = [dirname(process.execPath), process.env.PATH].join(delimiter)) {
  const folders = [
    ...new Set(
      path
        .split(delimiter)
        .filter(Boolean)
        .map((folder) => resolve(folder)),
    ),
  ];
  return folders
    .map((folder, index) => {
      if (!holdsAgent(folder)) return folder;
      const copy = join(scratch, String(index));
      mkdirSync(copy, { recursive: true });
      for (const file of readdirSync(folder)) if (!isAgent(file)) symlinkSync(join(folder, file), join(copy, file));
      return copy;
    })
    .join(delimiter);
}
