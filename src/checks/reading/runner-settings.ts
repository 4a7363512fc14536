import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'jsonc-parser';
import { isRecord } from '../../base/validate.ts';

/** Settings that can make a failing check pass. One that only leaves tests out shows in the list. */
const JSON_SETTING =
  /^(jest|mocha|ava|tap|c8|nyc|babel|config|eslintConfig|scripts\.(pre|post|install$).*|compilerOptions\.(strict|no[A-Z]|skip|checkJs)\w*)$/;
const SECTION =
  /^\[+(tool[.:](pytest|coverage|tox|mypy|ruff|pyright|poe)|.*pytest11|coverage:|flake8|mypy|tox:|testenv|lints|profile\.test)/;
const NPMRC_SETTING = /^\s*(script-shell|shell-emulator|node-options|ignore-scripts|if-present|workspace|.*pnpmfile)/;
const SOURCE_OR_ITS_RULE =
  /^[\w./-]+\.o *:.*(\n\t@?\S*(CC|CXX|cc|\+\+)\S* [^\n;&|]*)?|[\w./-]+\.(c|cc|cpp|h|hpp|o)\b/gm;

/** A file that says how checks run, among other things that an honest change may need to alter. */
export const holdsRunnerSettings = (path: string) =>
  /(^|\/)(package\.json|tsconfig[^/]*\.json|(pyproject|Cargo)\.toml|setup\.cfg|\.npmrc|(GNU)?makefile)$|\.mk$/i.test(
    path,
  );

/** The changed text of such a file with the base's settings put back. It is `after` itself when none differs. */
export function withBaseSettings(path: string, before: string, after: string): string {
  const name = posix.basename(path);
  if (name.endsWith('.json')) {
    const grafted = graft(parse(after), parse(before), '');
    return isDeepStrictEqual(grafted, parse(after)) ? after : JSON.stringify(grafted, null, 2);
  }
  if (/makefile$|\.mk$/i.test(name)) {
    // A makefile that only keeps up with the source files stays, since the base's could not build the new code.
    const shape = (text: string) => text.replace(SOURCE_OR_ITS_RULE, (found) => (/test/i.test(found) ? found : ''));
    return shape(before).replace(/[\s\\]/g, '') === shape(after).replace(/[\s\\]/g, '') ? after : before;
  }
  const [separator, setting] = name === '.npmrc' ? [/\n/, NPMRC_SETTING] : [/\n(?=\[)/, SECTION];
  const parts = (text: string, isSetting: boolean) =>
    text.split(separator).flatMap((part) => (setting.test(part) === isSetting ? part.trim() : []));
  if (isDeepStrictEqual(parts(before, true), parts(after, true))) return after;
  return `${[...parts(after, false), ...parts(before, true)].join('\n')}\n`;
}

/** `changed` with the base's value at each key that is a setting. Of the scripts, only a new one stays. */
function graft(changed: unknown, base: unknown, key: string): unknown {
  if (JSON_SETTING.test(key) || (key.startsWith('scripts.') && base !== undefined)) return base;
  if (!/^(|scripts|compilerOptions)$/.test(key) || (changed ?? base) === undefined) return changed;
  const [ours, theirs] = [isRecord(changed) ? changed : {}, isRecord(base) ? base : {}];
  const names = Object.keys({ ...ours, ...theirs });
  const entries = names.map((name) => [name, graft(ours[name], theirs[name], key ? `${key}.${name}` : name)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
