import * as z from 'zod';
import { tryParseJson } from '../../base/json.ts';
import { inFolder } from '../suites/command-line.ts';
import type { Folder, Steps } from './folder.ts';

const LOCKFILES = ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock'];

const manifestSchema = z
  .object({
    scripts: z.object({ test: z.string() }).catch({ test: '' }),
    packageManager: z.string().catch(''),
    workspaces: z.unknown().optional(),
  })
  .catch({ scripts: { test: '' }, packageManager: '' });

export function node(folder: Folder): Steps | undefined {
  if (!hasTestScript(folder)) return undefined;
  const isLocked = LOCKFILES.some(folder.has);
  // Without a lockfile of its own, a package is part of the one above it, whose script answers for it.
  if (!isLocked && folder.above.some(hasTestScript)) return undefined;
  const root = (isLocked ? undefined : folder.above.find(isWorkspace)) ?? folder;
  const [install, test] = managerOf(root);
  return { setup: [inFolder(root.path, install)], commands: [inFolder(folder.path, test)] };
}

function managerOf(root: Folder): [install: string, test: string] {
  const { has } = root;
  const [named, version = ''] = manifestOf(root).packageManager.split('@');
  const uses = (manager: string, ...files: string[]) => (named ? named === manager : files.some(has));
  if (uses('pnpm', 'pnpm-lock.yaml', 'pnpm-workspace.yaml')) {
    return [`pnpm install${has('pnpm-lock.yaml') ? ' --frozen-lockfile' : ''}`, 'pnpm test'];
  }
  if (uses('yarn', 'yarn.lock')) {
    const frozen = has('.yarnrc.yml') || Number.parseInt(version, 10) > 1 ? '--immutable' : '--frozen-lockfile';
    return [`yarn install ${frozen}`, 'yarn test'];
  }
  if (uses('bun', 'bun.lock')) return ['bun install --frozen-lockfile', 'bun run test'];
  if (has('package-lock.json') || has('npm-shrinkwrap.json')) return ['npm ci', 'npm test'];
  // Even with nothing to install yet, since the change may bring the first dependency.
  return ['npm install --no-package-lock --no-audit --no-fund', 'npm test'];
}

/** A script that is empty, only prints, or is npm's placeholder checks nothing. */
function hasTestScript(folder: Folder): boolean {
  return !/^\s*(true|:|exit 0|echo\b[^&|;]*(&& exit \d)?)?\s*$/.test(manifestOf(folder).scripts.test);
}

function isWorkspace(folder: Folder): boolean {
  return folder.has('pnpm-workspace.yaml') || manifestOf(folder).workspaces !== undefined;
}

function manifestOf({ text }: Folder) {
  return manifestSchema.parse(tryParseJson(text('package.json')));
}
