import { posix } from 'node:path';
import { tryParseJson } from '../../base/json.ts';
import { isRecord } from '../../base/validate.ts';
import { readObjects } from '../../system/git-objects.ts';
import { type Command, commandText } from '../suites/verify-file.ts';
import { isTestFile } from './file-kinds.ts';

/** Words that come before the program without being it. */
const PREFIX =
  /^(\w+=.*|env|exec|time|timeout|npx|cross-env|c8|nyc|xvfb-run|uv|poetry|bundle|run|if|then|else|do|!|\d+|-.*)$/;
const INTERPRETER = /^((ba|z|da)?sh|source|\.|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|pwsh|bats|\$.+)$/;
const LOADS_FILE = /^(-[rcf]|-\w*f|--(require|import|loader|config|rcfile|env-file|file))$/;
/** These build or look at the product, whatever their options are called. */
const HANDLES_PRODUCT = /^(\$\((CC|CXX)\)|g?cc|clang|.*\+\+|rm|cp|ls|wc|cut|sort|pip3?|test|\[\[?)$/;

/** Line continuations, comments, redirections, an `|| exit 1` and an `sh -c`: none changes what is called. */
const NOISE = /\\\r?\n|(^|\s)#.*|\d?>&?\s*\S+|\|\|\s*(\{[^{}]*)?exit [1-9]|\b(ba)?sh -\w*c /gm;
const MAX_SCRIPTS = 50;

export interface Call {
  words: string[];
  /** The paths that it runs, or loads as settings or expected output. A file to compile or to lint is none. */
  files: string[];
  /** It is followed by `||`, so its failure need not be the suite's. */
  mayFail: boolean;
}

/** What a command goes on to call, in order: through package scripts, make recipes and shell scripts. */
export async function traceCalls(repoPath: string, commit: string, command: Command): Promise<Call[]> {
  const read = async (path: string) =>
    [...(await readObjects(repoPath, [`${commit}:${path}`])).values()][0]?.text ?? '';
  const [calls, seen] = [[] as Call[], new Set<string>()];
  async function trace(shell: string, folder: string): Promise<void> {
    if (seen.has(folder + shell) || seen.add(folder + shell).size > MAX_SCRIPTS) return;
    // A path such as `$ROOT/bin/gate` is taken to start here.
    const within = (path: string) => posix.join(folder, path.replace(/^.*\$.*?\//, ''));
    for (const [, call = '', orElse] of shell.replace(NOISE, ' ').matchAll(/([^;&|\n]+)(\|\|)?/g)) {
      const all = call.replace(/(?<=--[\w-]+)=/g, ' ').match(/\$\(\w+\)|[^\s"'()@<]+/g) ?? [];
      const words = all.slice(all.findIndex((word) => !PREFIX.test(word)));
      const [program = '', ...args] = words;
      const mayFail = orElse !== undefined || all[0] === 'if';
      const files = filesOf(words, mayFail).map(within);
      calls.push({ words, mayFail, files });
      if (program === 'cd') folder = within(args[0] ?? '');
      const bodies = await Promise.all(files.filter((path) => /\.(ba)?sh$/.test(path)).map(read));
      if (/^(npm|pnpm|yarn|bun|run-s)$/.test(program))
        bodies.push(...scripts(await read(within('package.json')), args));
      if (program === 'make') bodies.push(...recipes(await read(within('Makefile')), args));
      for (const body of bodies) await trace(body, folder);
    }
  }
  await trace(commandText(command), '.');
  return calls;
}

/** The file of `test -f skip || npm test` can switch checks off, so it counts when the call `mayFail`. */
function filesOf([program = '', ...args]: string[], mayFail: boolean): string[] {
  if (HANDLES_PRODUCT.test(program) && !(mayFail && /^(test|\[)/.test(program))) return [];
  if (/^(diff|cmp)$/.test(program)) return args.some(isTestFile) ? [] : args;
  const loaded = args.filter((_arg, index) => LOADS_FILE.test(args[index - 1] ?? ''));
  if (!INTERPRETER.test(posix.basename(program))) return program.includes('/') ? [program, ...loaded] : loaded;
  const script = args.find((arg) => !arg.startsWith('-') && !loaded.includes(arg));
  if (!script || args.some((arg) => /^(--check|-e|-p|py_compile)$/.test(arg))) return loaded;
  return [...loaded, args.includes('-m') ? `${script.replaceAll('.', '/')}.py` : script];
}

function scripts(manifest: string, words: string[]): string[] {
  const parsed = tryParseJson(manifest);
  const all = isRecord(parsed) && isRecord(parsed.scripts) ? parsed.scripts : {};
  return words
    .flatMap((word) => [all[`pre${word}`], all[word], all[`post${word}`]])
    .filter((text) => typeof text === 'string');
}

/** The recipes of these targets, or of the first if none is named, each after those of its prerequisites. */
function recipes(makefile: string, targets: string[], depth = 0): string[] {
  const rules = [...makefile.matchAll(/^([\w-]+) *:(?!=)(.*)((?:\r?\n\t.*)*)/gm)];
  return rules
    .filter(([, target = ''], index) => depth < 5 && (targets.includes(target) || index + targets.length === 0))
    .flatMap(([, , needs = '', recipe = '']) => [...recipes(makefile, needs.split(/\s+/), depth + 1), recipe]);
}
