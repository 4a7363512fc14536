import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import picomatch from 'picomatch';
import * as z from 'zod';
import { realPath } from '../../../base/files.ts';
import { tryParseJson } from '../../../base/json.ts';
import { git, readBlob } from '../../../system/git.ts';
import { buildTree } from '../../../system/snapshot.ts';
import { diffTrees } from '../../../system/tree-diff.ts';
import { withPathsAsIn } from '../../../workspaces/files.ts';
import { globsOf, type Hooks, listFiles, pathInTree, textOfHook } from './find.ts';

const NESTED_SETTINGS = ['**/.lintstagedrc*', '**/lint-staged.config.*'];
const EXECUTABLE = '100755';
const MANIFEST = 'package.json';
const MANIFEST_KEYS = ['husky', 'simple-git-hooks', 'pre-commit', 'lint-staged', 'commitlint'];
const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).optional() });

const NPM_SCRIPT = /\b(?:npm|pnpm|yarn|bun)(?: +(?:run|run-script|-[\w-]+))* +([\w:.-]+)/g;
const TOP_FOLDER = String.raw`(?:\$\(.*?\)|\$\{?\w+\}?)"?/`;
const pathAfter = (before: RegExp) =>
  new RegExp(String.raw`(?:${before.source})(?=[ \t"']*(?:${TOP_FOLDER})?([\w.@/-]+))`, 'gm');
/** Where a hook names a script to run. A path anywhere else is something that it looks at. */
const INTERPRETED = pathAfter(/(?:^|[\s"'])(?:\.|source|(?:ba|z)?sh(?: -[eux]+)*|node|tsx|python3?|ruby|perl) /);
const AS_COMMAND = pathAfter(/^|[;&|(]|\b(?:run:|entry:|exec|then|do) /);

/**
 * Returns what makes a tree's hooks those of the tip: the hooks themselves, their settings, and the scripts that these
 * call. Otherwise a change could switch off the hook that is to judge it.
 */
export async function hooksAsAtTip(hooks: Hooks): Promise<(tree: string) => Promise<string>> {
  const { repoPath, checkout, tip, folder, names } = hooks;
  const [settings, manifest] = await Promise.all([
    listFiles(repoPath, [`--with-tree=${tip}`], globsOf(hooks)),
    manifestIn(repoPath, tip),
  ]);
  const texts = await Promise.all([
    ...names.map((name) => textOfHook(hooks, name)),
    ...settings.map(async (path) => (await readBlob(repoPath, tip, path))?.toString() ?? ''),
    ...MANIFEST_KEYS.map((key) => JSON.stringify(manifest?.[key] ?? '')),
  ]);
  const npmScripts = Object.entries(manifest?.scripts ?? {}).filter(([name]) =>
    found(NPM_SCRIPT, texts).includes(name),
  );
  const commands = [...texts, ...npmScripts.map(([, command]) => command)];
  const pathsIn = (pattern: RegExp) =>
    found(pattern, commands).map((path) => posix.normalize(path).replace(/^(\.\.\/)+/, ''));
  const linked = await Promise.all(names.map(async (name) => pathInTree(checkout, await realPath(join(folder, name)))));
  const scripts = new Set([...linked, ...pathsIn(INTERPRETED)]);
  const programs = new Set(pathsIn(AS_COMMAND));
  const isSetting = picomatch([...globsOf(hooks), ...NESTED_SETTINGS], { dot: true });

  return async (tree) => {
    const changed = await diffTrees(repoPath, tip, tree);
    const ofHooks = changed.filter(({ path, before }) => {
      const isCalled = programs.has(path) && before?.mode === EXECUTABLE;
      return isSetting(path) || scripts.has(path) || isCalled;
    });
    const paths = ofHooks.map(({ path }) => path);
    const restored = await withPathsAsIn(repoPath, tree, paths, tip);
    const theirs = changed.some(({ path }) => path === MANIFEST) && (await manifestIn(repoPath, tree));
    if (!theirs) return restored;
    const keys = Object.fromEntries(MANIFEST_KEYS.map((key) => [key, manifest?.[key]]));
    const mended = { ...theirs, ...keys, scripts: { ...theirs.scripts, ...Object.fromEntries(npmScripts) } };
    const text = `${JSON.stringify(mended, null, 2)}\n`;
    return isDeepStrictEqual(JSON.parse(text), { scripts: {}, ...theirs })
      ? restored
      : withManifest(repoPath, restored, text);
  };
}

function found(pattern: RegExp, texts: string[]): string[] {
  return texts.flatMap((text) => [...text.matchAll(pattern)].map(([, match = '']) => match));
}

async function manifestIn(repoPath: string, tree: string) {
  const text = (await readBlob(repoPath, tree, MANIFEST))?.toString() ?? '';
  return manifestSchema.safeParse(tryParseJson(text)).data;
}

async function withManifest(repoPath: string, tree: string, text: string): Promise<string> {
  const blob = await git(repoPath, ['hash-object', '-w', '--stdin'], { input: text });
  return buildTree(repoPath, async (env) => {
    await git(repoPath, ['read-tree', tree], { env });
    await git(repoPath, ['update-index', '--cacheinfo', '100644', blob, MANIFEST], { env });
  });
}
