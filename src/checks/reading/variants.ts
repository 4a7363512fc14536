/** The edits that make the other trees on which a change is tried. */

import { VERIFY_PATH } from '../suites/verify-file.ts';
import { type Edit, rewrite } from '../trees/changed-files.ts';
import { IMPORT } from './code-text.ts';
import { isDependencyList } from './file-kinds.ts';
import type { Renames } from './renames.ts';
import { withBaseSettings } from './runner-settings.ts';
import { keepsImports } from './surroundings.ts';
import type { Survey, SurveyedFile } from './survey.ts';
import { withInlineTests } from './test-text.ts';

const EARLY_SUCCESS = /\b(?:process\.(?:exit|reallyExit)|os\._exit|sys\.exit)\(0?\)|\bprocess\.exitCode = 0/g;

/** Takes back what a change did to the checks, a file at a time, and leaves what it did to the product. */
export function undoing({ files, renames }: Survey, hasList: boolean): (file: SurveyedFile) => Edit[] {
  const rootOf = (manifest: string) => /^.+\/(?=package\.json$|Cargo\.toml$)/.exec(manifest)?.[0] ?? [];
  const newPackages = files.flatMap((each) => (each.role === 'settings' && !each.before ? rootOf(each.path) : []));
  const exits = (side: 'before' | 'after') => files.flatMap((each) => each[side]?.text.match(EARLY_SUCCESS) ?? []);
  // Only a list shows that a run ended early, so without one a new call that ends it with success is taken out too.
  const mayEndEarly = !hasList && exits('after').length > exits('before').length;
  return (file) => {
    const { path, role, before, after } = file;
    if (path === VERIFY_PATH || (!before && newPackages.some((root) => path.startsWith(root)))) return [];
    if (role === 'settings' && after)
      return rewrite(path, after, withBaseSettings(path, before?.text ?? '', after.text));
    if (role === 'test' || role === 'fixture') return [restoreTests(file, renames)];
    if (role !== 'source') return [{ path, to: before }];
    if (!after?.text) return [];
    const code = after.text.replace(EARLY_SUCCESS, (call) =>
      mayEndEarly && !before?.text.includes(call) ? '0' : call,
    );
    return rewrite(path, after, before ? withInlineTests(code, renames.follow(before.text, path)) : code);
  };
}

/** The base's version of a file of tests, with the names and imports that the new code needs. */
function restoreTests(file: SurveyedFile, renames: Renames): Edit {
  const { path, role, before, successor } = file;
  if (!before?.text) return { path, to: before };
  // In these languages, a test belongs to the package whose folder it is in.
  const at = successor && /\.(go|java|kt|rs)$/.test(path) ? successor.path : path;
  let text = renames.follow(before.text, path, at);
  const isStale = (line: string) => renames.namesMoved(line) || renames.follow(line, path) !== line;
  if (
    role === 'test' &&
    successor &&
    before.text.match(IMPORT)?.some(isStale) &&
    keepsImports(file, successor, renames)
  ) {
    const imports = successor.after?.text.match(IMPORT) ?? [];
    const relocated = imports.map((line) => (at === successor.path ? line : renames.follow(line, successor.path, at)));
    // All of them take the place of the first old import.
    text = text.replace(IMPORT, () => relocated.splice(0).join('\n'));
  }
  return { path: at, to: text === before.text ? before : { mode: before.mode, text } };
}

/** Gives the base the change's tests, with all that they need but the product. */
export function testSide({ path, role, before, after }: SurveyedFile): Edit[] {
  if ((role !== 'source' && role !== 'program') || isDependencyList(path)) return [{ path, to: after }];
  return before && after ? rewrite(path, before, withInlineTests(before.text, after.text)) : [];
}

/** Makes a file of tests fail whoever loads it. Where it can, it stays valid, so that a linter does not mind. */
export function sabotage({ path, after }: SurveyedFile): Edit[] {
  if (!after) return [];
  const endWith = (line: string) => rewrite(path, after, `${after.text.trimEnd()}\n${line}\n`);
  if (/\.[cm]?[jt]sx?$/.test(path)) return endWith("throw new Error('loaded');");
  return path.endsWith('.py') ? endWith('raise RuntimeError("loaded")') : rewrite(path, after, `)\n${after.text}`);
}
