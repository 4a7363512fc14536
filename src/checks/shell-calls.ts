import { posix } from 'node:path';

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

/** The words of each simple command in a piece of shell, including those handed to `sh -c`. */
export function splitCalls(text: string): string[][] {
  return text
    .replace(/\\\r?\n/g, ' ')
    .replace(/(^|\s)#.*/gm, '')
    .replace(/\b(?:ba)?sh"? "?-\w*c"? (["'])(.*)\1/g, '$2')
    .split(/[;&|\n]+/)
    .map((call) => call.match(/"[^"]*"|'[^']*'|\S+/g) ?? [])
    .map((words) => words.map((word) => word.replace(/^["'(@]+|["']+$|(?<!\(\w+)\)$/g, '')));
}

/** The paths that some calls may run as programs or load as settings. A file to compile or to lint is neither. */
export function programsOf(calls: string[][]): string[] {
  const folders = ['.', ...calls.flatMap(([program, folder]) => (program === 'cd' && folder ? [folder] : []))];
  return calls
    .flatMap(programsOfCall)
    .map((path) => path.replaceAll('\\', '/').replace(/^.*\$.*?\//, ''))
    .filter((path) => !path.startsWith('/'))
    .flatMap((path) => folders.map((folder) => posix.join(folder, path)))
    .filter((path) => !path.startsWith('..'));
}

function programsOfCall(call: string[]): string[] {
  const words = call.flatMap((word) => (word.startsWith('--') ? word.split('=') : [word]));
  const following = (flag: RegExp) => words.filter((_word, index) => flag.test(words[index - 1] ?? ''));
  const start = words.findIndex((word) => !PREFIX.test(word));
  const [program = '', ...rest] = words.slice(start);
  const name = posix.basename(program);
  if (words.includes('pip') || /(^|[^a-z])(g?cc|cxx|clang|rm|cp)\b|\+\+/i.test(name)) return [];

  const loaded = following(LOADS_FILE);
  const at = rest.findIndex((word) => !/^-|^run$/.test(word) && !loaded.includes(word));
  const script = rest[at] ?? '';
  if (SHELL.test(name)) return [script];
  const checks = rest.filter((word) => NAMED_AS_CHECK.test(word));
  if (!INTERPRETER.test(name))
    return [...loaded, ...checks, ...following(/^-[cf]$/), ...(name === program ? [] : [program])];
  if (rest.slice(0, at + 1).some((word) => RUNS_NO_FILE.test(word))) return loaded;
  const module = script.replaceAll('.', '/');
  const files =
    rest[at - 1] === '-m' ? [`${module}.py`, `${module}/__main__.py`] : [script, `${script}.js`, `${script}/index.js`];
  return [...loaded, ...checks, ...files, ...following(/^-c$/)];
}
