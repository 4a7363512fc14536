import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { ifExists } from '../../base/files.ts';
import type { Caller } from '../../base/tool.ts';
import { generalIssues } from '../repository/general-rules.ts';
import { CONFIGURED_BY } from '../repository/linters.ts';
import { type LintJob, type LintRun, runLinter } from '../repository/run-linter.ts';
import { isCode, LANGUAGE_NAMES, languageNamed, languageOf, listFiles } from '../repository/survey.ts';
import { styleGuides } from '../sentinel.ts';
import type { Workspace } from '../workspace.ts';

const DEFAULT_RULES = { max_line_length: 120 };
const KNOWN = LANGUAGE_NAMES.join(', ');

interface Request {
  fix?: boolean;
  languages?: string[];
}

/** `passed` means that everything ran and found nothing. */
export async function lintRepo(workspace: Workspace, { fix = false, languages }: Request, caller: Caller) {
  const { root, sentinel } = workspace;
  const { general = DEFAULT_RULES, languages: standards = {} } = sentinel.coding_standards ?? {};
  const wanted = languages?.length ? languages.map(requireLanguage) : LANGUAGE_NAMES;
  const all = await listFiles(root);
  const byLanguage = new Map<string, string[]>(wanted.map((language) => [language, []]));
  for (const file of all) {
    const list = byLanguage.get(languageOf(file) ?? '');
    // A formatter would write through a symlink, wherever that leads.
    if (list && (await ifExists(lstat(join(root, file))))?.isFile()) list.push(file);
  }
  const present = [...byLanguage].filter(([, files]) => files.length > 0);

  const runs: LintRun[] = [];
  for (const job of jobsFor(workspace, present, all)) {
    caller.progress(`Running ${job.tool}`);
    runs.push(await runLinter(workspace, job, { fix, signal: caller.signal }));
  }
  const code = present.flatMap(([, files]) => files).filter(isCode);
  const issues = [...runs.flatMap((run) => run.issues), ...(await generalIssues(root, code, general))];
  const notRun = [
    ...runs.flatMap(({ tool, reason }) => (reason ? { tool, reason } : [])),
    ...Object.keys(standards)
      .filter((name) => !languageNamed(name))
      .map((tool) => ({ tool, reason: `The files of this language are unknown. Known: ${KNOWN}.` })),
  ];
  const ran = runs.filter(({ outcome }) => outcome !== 'not_run');
  return {
    message: `Issues: ${issues.length}. Tools run: ${ran.length}; not run: ${notRun.length}. Source files: ${code.length}.`,
    passed: issues.length === 0 && notRun.length === 0,
    detected_languages: present.map(([language]) => language),
    style_guides: styleGuides(sentinel),
    tools: ran.map(({ tool, role, outcome, command }) => ({ tool, role, outcome, command })),
    not_run: notRun,
    recommended_commands: runs.flatMap(({ command }) => command ?? []),
    summary: { files_checked: code.length, issues: issues.length, tools_run: ran.length, not_run: notRun.length },
    issues,
  };
}

/** Formatters first, so that with `fix` a linter sees their result. A tool that serves two languages runs once. */
function jobsFor({ sentinel }: Workspace, present: [string, string[]][], all: readonly string[]): LintJob[] {
  const standards = Object.entries(sentinel.coding_standards?.languages ?? {});
  const configured = CONFIGURED_BY.filter(({ file }) => all.some((each) => file.test(each)));
  const jobs = new Map<string, LintJob>();
  for (const role of ['formatter', 'linter'] as const) {
    for (const [language, files] of present) {
      const [, own] = standards.find(([name]) => languageNamed(name) === language) ?? [];
      const implied = configured.flatMap((each) => (each.languages.includes(language) && each[role]) || []);
      for (const tool of (own ? (own[role] ?? []) : implied).filter((name) => name !== 'none')) {
        const key = `${role} ${tool}`;
        jobs.set(key, { tool, role, files: [...(jobs.get(key)?.files ?? []), ...files] });
      }
    }
  }
  return [...jobs.values()];
}

function requireLanguage(written: string): string {
  const language = languageNamed(written);
  if (language) return language;
  throw new TriangleError('invalid_arguments', `${written} is no known language. Choose from: ${KNOWN}.`);
}
