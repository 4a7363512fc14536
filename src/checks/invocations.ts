import * as z from 'zod';
import { tryParseJson } from '../base/json.ts';
import { MAKEFILES, recipesCalled } from './makefile.ts';
import { readObjects } from './objects.ts';
import { branches, programsOf, splitCalls } from './shell-calls.ts';
import { type Command, commandText } from './verify-file.ts';

const MAX_DEPTH = 6;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|--run)$|^npm:/;
const SHELL_SCRIPT = /\.(ba)?sh$|(^|\/)[^./]+$/;

const scriptsSchema = z.object({ scripts: z.record(z.string(), z.string().catch('')) });

/** What some commands go on to run in a commit, as far as reading them can tell. */
export interface Invocations {
  /** Names of scripts in the top package.json. */
  scripts: Set<string>;
  /** The text of those scripts, and of the recipes in the top Makefile. */
  recipes: string[];
  /** Paths that are run, or loaded as settings or expected output. Mere arguments, such as a file to compile, are not. */
  programs: Set<string>;
  words: Set<string>;
}

export async function traceInvocations(
  repoPath: string,
  commit: string,
  commands: readonly Command[],
): Promise<Invocations> {
  const found: Invocations = { scripts: new Set(), recipes: [], programs: new Set(), words: new Set() };
  const texts = new Map<string, string | undefined>();
  const seen = new Set<string>();
  let pending = commands.map(commandText);
  let callerBranches = false;

  for (let depth = 0; depth < MAX_DEPTH && pending.length > 0; depth++) {
    for (const text of pending) seen.add(text);
    const calls = pending.flatMap(splitCalls);
    const programs = pending.flatMap((text) => programsOf(text, callerBranches));
    callerBranches ||= pending.some(branches);
    const scriptCalls = calls.filter((words) => words.some((word) => PACKAGE_MANAGER.test(word)));
    const makeCalls = calls.filter((words) => words.some((word) => /^(g?make|\$\(MAKE\))$/.test(word)));
    const shellScripts = programs.filter((path) => SHELL_SCRIPT.test(path));

    const wanted = [...shellScripts, ...(scriptCalls[0] ? ['package.json'] : []), ...(makeCalls[0] ? MAKEFILES : [])];
    const unread = wanted.filter((path) => !texts.has(path));
    const objects = await readObjects(
      repoPath,
      unread.map((path) => `${commit}:${path}`),
    );
    for (const path of unread) texts.set(path, objects.get(`${commit}:${path}`)?.text);

    const scripts = scriptsCalled(texts.get('package.json') ?? '', scriptCalls.flat());
    const makefile = MAKEFILES.map((path) => texts.get(path)).find((text) => text !== undefined) ?? '';
    const recipes = [...scripts.values(), ...makeCalls.flatMap((words) => recipesCalled(makefile, words))];
    for (const name of scripts.keys()) found.scripts.add(name);
    for (const path of programs) found.programs.add(path);
    for (const word of calls.flat()) found.words.add(word);
    found.recipes.push(...recipes.filter((text) => !seen.has(text)));
    const bodies = shellScripts.map((path) => texts.get(path) ?? '').filter((text) => !/^#!(?!.*sh\b)/.test(text));
    pending = [...recipes, ...bodies].filter((text) => text && !seen.has(text));
  }
  return found;
}

/** The scripts of a package.json that a package manager runs when it is given these words. */
export function scriptsCalled(manifest: string, words: string[]): Map<string, string> {
  const scripts = Object.entries(scriptsSchema.safeParse(tryParseJson(manifest)).data?.scripts ?? {});
  const names = words.map((word) => (word === 't' ? 'test' : word.replace(/^npm:/, '')));
  const isCalled = (script: string) =>
    names.some((name) => name === script || (/.\*$/.test(name) && script.startsWith(name.replace(/\*+$/, ''))));
  return new Map(scripts.filter(([script]) => isCalled(script) || isCalled(script.replace(/^(pre|post)/, ''))));
}
