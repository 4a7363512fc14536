import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import { isSecretName } from '../../base/secret-values.ts';
import { lineCounter } from '../../base/splice.ts';
import { isCode, languageOf, listFiles, readSource } from './survey.ts';

export interface Variable {
  name: string;
  /** Judged by its name. */
  secret: boolean;
  uses: { file: string; line: number }[];
}

const NAME = '([A-Za-z_]\\w{0,99})\\b';
const UPPER = '([A-Z][A-Z0-9_]{1,99})\\b';
const pattern = (source: string) => new RegExp(source, 'g');

/** Each pattern captures a name where only a name can stand, so that no value is ever taken for one. */
const IN_CODE = [
  pattern(`\\b(?:process|import\\.meta|Bun)\\.env\\??\\.${NAME}(?!\\()`),
  pattern(`(?:\\b(?:process\\.env|import\\.meta\\.env|environ|ENV)|\\$_ENV)\\s?\\[\\s?['"\`]${NAME}['"\`]`),
  pattern(
    `\\b(?:[Gg]etenv|LookupEnv|GetEnvironmentVariable|environ\\.(?:get|pop|setdefault)|Deno\\.env\\.get|ENV\\.fetch|env::var(?:_os)?|(?:option_)?env!?)\\(\\s{0,40}['"]${NAME}['"]`,
  ),
];
const DESTRUCTURED = /\{([^{}]{1,2000})\}(?::[^={}\n]{1,100})?\s?=\s?(?:process|import\.meta)\.env\b(?!\.)/g;
const EXPANDED = pattern(`\\$\\{${UPPER}`);
const IN_SHELL = pattern(`\\$\\{?${UPPER}`);
const IN_WORKFLOW = pattern(`\\$\\{\\{\\s?(?:secrets|vars|env)\\.${NAME}`);
const DOCKER_DECLARATION = /^[ \t]{0,20}(?:ENV|ARG)[ \t]+((?:\\\r?\n|.)*)/gm;
const ENV_FILE = /(^|\/)(\.envrc|\.env([._-][\w.-]+)?|\.?[\w-]+\.env|env\.(example|sample|template))$/;
/** Here `$NAME` is a variable, as in a shell. */
const TAKES_BARE_NAMES = /(^|\/)(package\.json|(docker-)?compose[\w.-]*\.ya?ml)$/;
const SUPPLIED =
  /^(PATH|HOME|PWD|OLDPWD|USER|SHELL|IFS|RANDOM|LINENO|UID|EUID|OSTYPE|SECONDS|PIPESTATUS|OPT(ARG|IND)|BASH\w*)$/;
const HOLDS_SECRET =
  /SECRET|PASSWORD|PASSPHRASE|(API_?|PRIVATE_|ACCESS_)KEY|(^|_)(SALT|PASS|PWD|DSN|CONNECTION_STRING|(DATABASE|DB|REDIS|MONGO\w*|POSTGRES\w*|AMQP|WEBHOOK)_UR[LI])$/i;

/** The environment variables that the repository's code and configuration use, by name. */
export async function findVariables(root: string): Promise<Variable[]> {
  // An ignored .env is where many projects list their variables.
  const ignored = (await readdir(root)).filter((name) => ENV_FILE.test(name));
  const variables = new Map<string, Variable>();
  for (const file of new Set([...(await listFiles(root)), ...ignored])) {
    const scan = scannerFor(file);
    const source = scan && (await readSource(root, file));
    if (!scan || !source) continue;
    const lineAt = lineCounter(source);
    for (const { name, offset } of scan(source).sort((a, b) => a.offset - b.offset)) {
      const variable = variables.get(name) ?? { name, secret: isSecretName(name) || HOLDS_SECRET.test(name), uses: [] };
      if (variable.uses.at(-1)?.file !== file) variable.uses.push({ file, line: lineAt(offset) });
      variables.set(name, variable);
    }
  }
  return [...variables.values()].filter(({ name }) => !SUPPLIED.test(name)).sort((a, b) => (a.name < b.name ? -1 : 1));
}

interface Match {
  name: string;
  offset: number;
}

function scannerFor(file: string): ((source: string) => Match[]) | undefined {
  if (ENV_FILE.test(file) && !isCode(file)) return assignedNames;
  if (/^(Docker|Container)file|\.dockerfile$/i.test(posix.basename(file))) {
    return (source) => [...dockerNames(source), ...matches(source, EXPANDED)];
  }
  if (languageOf(file) === 'shell') return shellNames;
  if (isCode(file) || /\.(vue|svelte|astro|prisma)$/.test(file)) {
    return (source) => [...matches(source, ...IN_CODE), ...destructuredNames(source)];
  }
  if (!/\.(ya?ml|json|toml|ini|properties|conf)$/.test(file) || /lock\.\w+$/.test(file)) return undefined;
  return (source) => [
    ...matches(source, TAKES_BARE_NAMES.test(file) ? IN_SHELL : EXPANDED, IN_WORKFLOW),
    ...(/\.ya?ml$/.test(file) ? declaredNames(source) : []),
  ];
}

function matches(source: string, ...patterns: RegExp[]): Match[] {
  return patterns.flatMap((each) =>
    Array.from(source.matchAll(each), ({ 1: name = '', index }) => ({ name, offset: index })),
  );
}

function destructuredNames(source: string): Match[] {
  return matches(source, DESTRUCTURED).flatMap(({ name: list, offset }) =>
    matches(list.replace(/(['"`]).*?\1/g, ''), /(?:^|,)\s*([A-Za-z_]\w*)/g).map(({ name }) => ({ name, offset })),
  );
}

/** `ENV A=1 B=2` declares each name before a `=`, and `ENV A some value` only the first word. */
function dockerNames(source: string): Match[] {
  return matches(source, DOCKER_DECLARATION).flatMap(({ name: declaration, offset }) => {
    const unquoted = declaration.replace(/"(?:\\.|[^"\\])*"?|'[^']*'?|\\ /gs, '_');
    const names = /^\w+\s+[^\s\\]/.test(unquoted) ? /^([A-Za-z_]\w{0,99})\b/g : /(?<!\S)([A-Za-z_]\w{0,99})(?==|\s*$)/g;
    return matches(unquoted, names).map(({ name }) => ({ name, offset }));
  });
}

/** What a script sets itself is not taken from the environment, unless it keeps a value that is there. */
function shellNames(source: string): Match[] {
  const own = matches(source, /(?:\b(?:for|read(?: -r)?) (?=[A-Z])|(?<![\w$])(?=\w+=))([A-Z]\w*)\b(?!="?\$\{?\1\b)/g);
  const assigned = new Set(own.map(({ name }) => name));
  return matches(source, IN_SHELL).filter(({ name }) => !assigned.has(name));
}

/** The names of an env file. A quoted value or a PEM block may span lines, and a line of base64 may end in `=`. */
export function assignedNames(source: string): Match[] {
  const assignment =
    /^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w{0,99})[ \t]*=(?!=)[ \t]*(?:"(?:\\.|[^"\\])*"?|'[^']*'?|`[^`]*`?|-----BEGIN(?:[^-]|-(?!----END))*|.*)/gm;
  const isBase64 = (name: string) => name.length >= 16 && !name.includes('_') && /[a-z]/.test(name);
  return matches(source, assignment).filter(({ name }) => !isBase64(name));
}

/** The keys below `env:`, `environment:` and `variables:`, in the map, list and Kubernetes forms. */
function declaredNames(source: string): Match[] {
  const names: Match[] = [];
  let block: { indent: number; itemIndent?: number } | undefined;
  for (const { 0: text, index: offset } of source.matchAll(/^.*/gm)) {
    const indent = text.search(/[^\s#]|#/);
    if (indent === -1 || text[indent] === '#') continue;
    if (block && (indent < block.indent || (indent === block.indent && text[indent] !== '-'))) block = undefined;
    if (block) {
      block.itemIndent ??= indent;
      const [, name] =
        /^(?:- (?:name: )?)?["']?([A-Z][A-Z0-9_]{1,99})["']?(?:[:=]|\s*$)/.exec(text.slice(indent)) ?? [];
      if (name && indent === block.itemIndent) names.push({ name, offset });
    } else if (/^(env|environment|variables):\s*$/.test(text.slice(indent))) {
      block = { indent };
    }
  }
  return names;
}
