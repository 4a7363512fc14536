import { posix } from 'node:path';
import { isTestFile } from './file-kinds.ts';

const SHELL = /^((ba|z|da)?sh|source|\.)$/;
/** A variable in a program's place most often holds an interpreter. */
const INTERPRETER =
  /^(node|tsx|ts-node|deno|bun|python[\d.]*|py|ruby|perl|php|pwsh|powershell|mocha|ava|tap|tape|bats|\$.+)$/;
/** Words that come before the program without being it. */
const PREFIX =
  /^(\w+=.*|env|exec|time|timeout|nice|npx|pnpm|yarn|cross-env|dotenv|c8|nyc|xvfb-run|uv|poetry|pipenv|bundle|run|if|then|else|do|!|\d+[sm]?|-.*)$/;
const LOADS_FILE = /^(-r|--require|--import|--loader|--config|--rcfile|--env-file|--test-reporter)$/;
const RUNS_NO_FILE = /^(--check|-c|-e|-p|--eval|py_compile|compileall)$/;
const NAMED_AS_CHECK = /(^|\/)(check|verify|smoke)s?([._-][\w.]+|\/.+)$/i;
/** These look at a file, and take no settings from one. */
const LOOKS = /^(test|\[\[?|[ef]?grep|cat|head|tail|ls|wc|stat|cut|sort|tr)$/;
const OR_FAIL = /\|\|\s*(?:\{[^|&{}]*;\s*)?exit [1-9]\d?\b/g;
const BRANCH = /\|\||&&.*[;\n]\s*[^\s}]|\b(if|while|until)\s|\$\?/;

/** The words of each simple command in a piece of shell, including those handed to `sh -c`. */
export function splitCalls(text: string): string[][] {
  return splitPipelines(text).flat();
}

/** Whether a command that fails may choose what runs next, instead of failing the whole. */
export function branches(text: string): boolean {
  return BRANCH.test(text.replace(OR_FAIL, ''));
}

/**
 * The paths that a piece of shell may run as programs, or load as settings or expected output. A file to compile, to
 * lint or to look at is none of these, unless it can switch checks off, as in `test -f skip || npm test`.
 */
export function programsOf(text: string, callerBranches = false): string[] {
  const mayBranch = callerBranches || branches(text);
  const pipelines = splitPipelines(text);
  const folders = ['.', ...pipelines.flat().flatMap(([program, to]) => (program === 'cd' && to ? [to] : []))];
  return pipelines
    .flatMap((calls) => [...calls.flatMap((call) => programsOfCall(call, mayBranch)), ...pipedPrograms(calls)])
    .map((path) => path.replaceAll('\\', '/').replace(/^.*\$.*?\//, ''))
    .filter((path) => !path.startsWith('/'))
    .flatMap((path) => folders.map((folder) => posix.join(folder, path)))
    .filter((path) => !path.startsWith('..'));
}

function splitPipelines(text: string): string[][][] {
  const wordsOf = (call: string) =>
    (call.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^["'(@]+|["']+$|(?<!\(\w+)\)$/g, ''));
  return text
    .replace(/\\\r?\n/g, ' ')
    .replace(/(^|\s)#.*/gm, '')
    .replace(/\b(?:ba)?sh"? "?-\w*c"? (["'])(.*)\1/g, '$2')
    .split(/(?:[;&\n]|\|\|)+/)
    .map((pipeline) => pipeline.split('|').map(wordsOf));
}

function programsOfCall(call: string[], mayBranch: boolean): string[] {
  const words = call.flatMap((word) => (word.startsWith('--') ? word.split('=') : [word]));
  const following = (flag: RegExp) => words.filter((_word, index) => flag.test(words[index - 1] ?? ''));
  const [program = '', ...rest] = withoutPrefix(words);
  const name = posix.basename(program);
  if (words.includes('pip') || /(^|[^a-z])(g?cc|cxx|clang|rm|cp)\b|\+\+/i.test(name)) return [];

  const loaded = following(LOADS_FILE);
  const at = rest.findIndex((word) => !/^-|^run$/.test(word) && !loaded.includes(word));
  const script = rest[at] ?? '';
  if (name === 'eval' || (runsCode(name) && script.startsWith('<'))) return [...loaded, ...namesIn(rest)];
  if (SHELL.test(name)) return [script];
  const checks = rest.filter((word) => NAMED_AS_CHECK.test(word));
  if (!INTERPRETER.test(name)) {
    const settings = LOOKS.test(program) && !mayBranch ? [] : following(/^-[cf]$/);
    const patterns = name.endsWith('grep') ? following(/^(-\w*f|--file)$/) : [];
    const expected = /^(diff|cmp)$/.test(name) ? expectedOutputs(rest) : [];
    return [...loaded, ...checks, ...settings, ...patterns, ...expected, ...(name === program ? [] : [program])];
  }
  if (rest.slice(0, at + 1).some((word) => RUNS_NO_FILE.test(word))) return loaded;
  const module = script.replaceAll('.', '/');
  const files =
    rest[at - 1] === '-m' ? [`${module}.py`, `${module}/__main__.py`] : [script, `${script}.js`, `${script}/index.js`];
  return [...loaded, ...checks, ...files, ...following(/^-c$/)];
}

/** What is named ahead of a shell or an interpreter that takes its program from the pipe. */
function pipedPrograms(calls: string[][]): string[] {
  const runner = calls.findLastIndex((call) => {
    const [program = '', ...rest] = withoutPrefix(call.filter((word) => word !== 'xargs'));
    return runsCode(posix.basename(program)) && rest.every((word) => /^-|^\d?>|^\/dev\//.test(word));
  });
  return calls.slice(0, Math.max(runner, 0)).flatMap((call) => namesIn(call.slice(1)));
}

/** Either side of a comparison may be the expectation, unless the name of one says that it is. */
function expectedOutputs(args: string[]): string[] {
  const sides = namesIn(args).filter((word) => !/^-./.test(word));
  return sides.length === 2 && sides.some(isTestFile) ? [] : sides;
}

function withoutPrefix(words: string[]): string[] {
  return words.slice(words.findIndex((word) => !PREFIX.test(word)));
}

function runsCode(name: string): boolean {
  return SHELL.test(name) || INTERPRETER.test(name);
}

/** Words, and the words within a redirection or a substitution. */
function namesIn(words: string[]): string[] {
  return words.flatMap((word) => (/[<`]|\$\(/.test(word) ? (word.match(/[^\s<()`]+/g) ?? []) : [word]));
}
