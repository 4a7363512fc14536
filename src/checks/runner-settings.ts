import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseJsonWithComments, tryParseJson } from '../base/json.ts';
import { isRecord } from '../base/validate.ts';
import { isMakefile } from './file-kinds.ts';

type Table = Record<string, unknown>;

/** Whether the value at a dotted key says how checks run. */
type IsSetting = (key: string, base: unknown) => boolean;

const PACKAGE_KEYS = /^(jest|mocha|ava|tap|vitest|c8|nyc|babel|config|wireit|eslintConfig|workspaces)$/;
const LIFECYCLE_SCRIPT = /^(pre|post|install$|dependencies$)/;
const TSCONFIG_KEYS =
  /^(extends|files|include|exclude|compilerOptions\.(strict|no[A-Z]|skip|checkJs|allowUn|exact)\w*)$/;
const PYPROJECT_KEYS =
  /^(tool\.(pytest|coverage|tox|mypy|ruff|pyright|poe|taskipy|pdm\.scripts|hatch\.envs\.[^.]+\.scripts)|.*\.pytest11)$/;
const CARGO_KEYS =
  /^(test|lints|lib\.(test|doctest|harness|path)|package\.autotests|profile\.(test|dev)|features\.default|workspace\.(members|default-members|exclude))$/;
const PNPM_KEYS =
  /^(packages|scriptShell|shellEmulator|nodeOptions|enablePrePostScripts|bail|filter\w*|\w*[pP]npmfile)$/;
/** Lists where one more entry only means that more is checked. */
const MAY_GROW = /^(workspaces|packages|files|include|test|workspace\.(default-)?members)$/;

const SETUP_CFG_SECTIONS = /^\[(tool:pytest|coverage:|aliases|flake8|mypy|tox:|testenv)/;
const HARMLESS_NPMRC =
  /^\s*([#;]|$|(legacy-peer-deps|save-\w+|engine-strict|fund|audit|[\w-]*-peer[\w-]*|[\w-]*hoist|@\S+:registry)\s*=)/;

/** A file that says how checks run, among other things that an honest change may need to alter. */
export function holdsRunnerSettings(path: string): boolean {
  const name = posix.basename(path);
  return (
    isMakefile(path) ||
    /^(package\.json|tsconfig.*\.json|(pyproject|Cargo)\.toml|pnpm-workspace\.yaml|setup\.cfg|\.npmrc)$/i.test(name)
  );
}

/**
 * The changed text of such a file, other than a makefile, with the base's runner settings put back, and its dependencies, version and the
 * rest left as changed. It is `after` itself when no setting differs, and `before` when the two cannot be told apart.
 */
export async function withBaseSettings(
  path: string,
  before: string,
  after: string,
  scriptsRun: Set<string>,
): Promise<string> {
  const name = posix.basename(path).toLowerCase();
  if (name === '.npmrc') return graftLines(before, after, lines, (line) => !HARMLESS_NPMRC.test(line));
  if (name === 'setup.cfg') return graftLines(before, after, sections, (section) => SETUP_CFG_SECTIONS.test(section));

  const isPackageSetting: IsSetting = (key, base) => {
    const script = /^scripts\.(.*)$/s.exec(key)?.[1];
    if (script === undefined) return PACKAGE_KEYS.test(key);
    return base !== undefined || scriptsRun.has(script) || LIFECYCLE_SCRIPT.test(script);
  };
  const keys =
    { 'pyproject.toml': PYPROJECT_KEYS, 'cargo.toml': CARGO_KEYS, 'pnpm-workspace.yaml': PNPM_KEYS }[name] ??
    TSCONFIG_KEYS;
  const isSetting = name === 'package.json' ? isPackageSetting : (key: string) => keys.test(key);
  const format = await formatOf(name);
  try {
    // Cloned for ordinary prototypes, whichever parser made them, so that equal tables compare as equal.
    const [base, changed] = structuredClone([await format.parse(before), await format.parse(after)]);
    if (!isRecord(base) || !isRecord(changed) || after === '') return before;
    const grafted = graft(changed, base, isSetting, '');
    return isDeepStrictEqual(grafted, changed) ? after : format.print(grafted);
  } catch {
    return before;
  }
}

/** A package.json whose test scripts do nothing. */
export function withoutTestScripts(text: string): string {
  const manifest = tryParseJson(text);
  if (!isRecord(manifest) || !isRecord(manifest.scripts)) return text;
  const idle = Object.keys(manifest.scripts).flatMap((name) => (/^test\b/.test(name) ? [[name, 'exit 0']] : []));
  if (idle.length === 0) return text;
  return json.print({ ...manifest, scripts: { ...manifest.scripts, ...Object.fromEntries(idle) } });
}

const json = {
  parse: (text: string) => parseJsonWithComments(text || '{}'),
  print: (table: Table) => JSON.stringify(table, null, 2),
};

async function formatOf(name: string) {
  if (name.endsWith('.json')) return json;
  if (name.endsWith('.yaml')) {
    const { parse, stringify } = await import('yaml');
    return { parse: (text: string): unknown => parse(text) ?? {}, print: (table: Table) => stringify(table) };
  }
  const { parse, stringify } = await import('smol-toml');
  return {
    parse: (text: string) => parse(text, { integersAsBigInt: true }),
    print: (table: Table) => stringify(table, { numbersAsFloat: true }),
  };
}

function graft(changed: Table, base: Table, isSetting: IsSetting, prefix: string): Table {
  const entries = [...new Set([...Object.keys(changed), ...Object.keys(base)])].map((name): [string, unknown] => {
    const [key, ours, theirs] = [prefix + name, changed[name], base[name]];
    if (isSetting(key, theirs)) return [name, MAY_GROW.test(key) && includesAll(ours, theirs) ? ours : theirs];
    if (ours !== undefined && !isTable(ours)) return [name, ours];
    const below = graft(ours ?? {}, isTable(theirs) ? theirs : {}, isSetting, `${key}.`);
    return [name, ours || Object.keys(below).length > 0 ? below : undefined];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function isTable(value: unknown): value is Table {
  return isRecord(value) && !(value instanceof Date);
}

function includesAll(list: unknown, items: unknown): boolean {
  if (!Array.isArray(list) || !Array.isArray(items)) return false;
  const hasExclusion = list.some((each) => typeof each === 'string' && each.startsWith('!') && !items.includes(each));
  return !hasExclusion && items.every((item) => list.some((each) => isDeepStrictEqual(each, item)));
}

const lines = (text: string) => text.split(/\r?\n/);
const sections = (text: string) => text.split(/\r?\n(?=\[)/).map((section) => section.trim());

function graftLines(
  before: string,
  after: string,
  split: (text: string) => string[],
  isSetting: (part: string) => boolean,
): string {
  const settings = split(before).filter(isSetting);
  if (isDeepStrictEqual(settings, split(after).filter(isSetting))) return after;
  return `${[...split(after).filter((part) => !isSetting(part)), ...settings].join('\n')}\n`;
}
