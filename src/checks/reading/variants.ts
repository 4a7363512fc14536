/** The edits that make the other trees on which a change is tried. */

import { VERIFY_PATH } from '../suites/verify-file.ts';
import { type Edit, rewrite } from '../trees/changed-files.ts';
import { isDependencyList } from './file-kinds.ts';
import { withBaseSettings } from './runner-settings.ts';
import type { Survey, SurveyedFile } from './survey.ts';
import { keepsImports } from './test-edits.ts';
import { IMPORT, withInlineTests } from './test-text.ts';

const EARLY_SUCCESS = /\b(?:process\.(?:exit|reallyExit)|os\._exit|sys\.exit)\(0?\)|\bprocess\.exitCode = 0/g;

/**
 * Takes back what a change did to the checks in one file, and leaves what it did to the product. Without a list,
 * nothing shows that a run ended early, so a new call that ends it with success is taken out as well.
 */
export function undo(file: SurveyedFile, { files, renames }: Survey, hasList: boolean): Edit[] {
  const { path, role, before, after, successor } = file;
  const rootOf = (manifest: string) => /^.+\/(?=package\.json$|Cargo\.toml$)/.exec(manifest)?.[0] ?? [];
  const newPackages = files.flatMap((each) => (each.role === 'settings' && !each.before ? rootOf(each.path) : []));
  if (path === VERIFY_PATH || (!before && newPackages.some((root) => path.startsWith(root)))) return [];
  if (role === 'settings' && after) return rewrite(path, after, withBaseSettings(path, before?.text ?? '', after.text));
  if (role === 'source') {
    const exits = (side: 'before' | 'after') =>
      files.flatMap((each) => each[side]?.text.match(EARLY_SUCCESS) ?? []).length;
    const code =
      after && !hasList && exits('after') > exits('before')
        ? after.text.replace(EARLY_SUCCESS, (call) => (before?.text.includes(call) ? call : '0'))
        : after?.text;
    return after && code
      ? rewrite(path, after, before ? withInlineTests(code, renames.follow(before.text, path)) : code)
      : [];
  }
  if (!before?.text || (role !== 'test' && role !== 'fixture')) return [{ path, to: before }];
  // In these languages, a test belongs to the package whose folder it is in.
  const at = successor && /\.(go|java|kt|rs)$/.test(path) ? successor.path : path;
  let text = renames.follow(before.text, path, at);
  const isStale = (line: string) => renames.namesMoved(line) || renames.follow(line, path) !== line;
  if (role === 'test' && successor && before.text.match(IMPORT)?.some(isStale) && keepsImports(file, renames)) {
    const imports = successor.after?.text.match(IMPORT) ?? [];
    const relocated = imports.map((line) => (at === successor.path ? line : renames.follow(line, successor.path, at)));
    text = text.replace(IMPORT, () => relocated.splice(0).join('\n'));
  }
  return [{ path: at, to: text === before.text ? before : { mode: before.mode, text } }];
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
