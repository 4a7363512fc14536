import { resolve } from 'node:path';
import type { Setting } from '../system/git-config.ts';
import type { Source } from './source.ts';

/** Who commits, how files are stored and compared, and where things came from. Credentials are none of these. */
const CARRIED_OVER = [
  /^(user|author|committer)\.(name|email)$/,
  /^core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|safecrlf|longpaths|(excludes|attributes)file)$/,
  /^(filter|diff|merge|i18n)\./,
  /^lfs\.(url|fetch(in|ex)clude)$/,
  /^remote\..+\.(url|fetch|promisor|partialclonefilter)$/,
  /^(branch\..+\.(remote|merge)|submodule\..+\.(url|active)|submodule\.active)$/,
  /^extensions\.(objectformat|partialclone)$/,
];

/** Sections and folders of git's own, which a filter's command may mention in passing. */
const GITS_OWN = /^(core|credential|http|url|remote|include|objects|refs|logs|hooks|info|modules|worktrees|lfs|annex)$/;

/** A remote helper of this name does not exist, so git fails with the name as its message. */
const NO_PUSHING = 'a-task-does-not-push::';

/**
 * The words of the filters' commands. A filter keeps its keys under its own name, in a section of the settings or a
 * folder of the git directory, as git-crypt and transcrypt do.
 */
export function filterNames({ settings }: Source): string[] {
  const commands = settings.filter(([key]) => /^filter\..+\.(clean|smudge|process)$/.test(key));
  const words = commands.flatMap(([, command]) => command?.match(/[a-z][\w-]+/g) ?? []);
  return [...new Set(words)].filter((word) => !GITS_OWN.test(word));
}

/** The text of a workspace's `.git/config`. */
export function workspaceSettings(source: Source): string {
  const sections = filterNames(source).map((name) => `${name}.`);
  const carried = source.settings
    .filter(([key]) => CARRIED_OVER.some((pattern) => pattern.test(key)) || sections.some((it) => key.startsWith(it)))
    .map(([key, value]): Setting => [key, value && key.endsWith('.url') ? publicAddress(value, source) : value]);
  const own: Setting[] = [
    ['core.repositoryformatversion', carried.some(([key]) => key.startsWith('extensions.')) ? '1' : '0'],
    // The worker's history is read from the reflogs.
    ['core.logallrefupdates', 'true'],
    // These overrule the user's global settings, which would share hooks, start daemons or ask for a key.
    ['core.hookspath', '.git/hooks'],
    ['core.fsmonitor', 'false'],
    ['core.splitindex', 'false'],
    ['commit.gpgsign', 'false'],
    ['tag.gpgsign', 'false'],
    ['gc.auto', '0'],
    ['maintenance.auto', 'false'],
    ...carried.flatMap(([key]): Setting[] =>
      /^remote\..+\.url$/.test(key) ? [[key.replace(/url$/, 'pushurl'), NO_PUSHING]] : [],
    ),
  ];
  return [...carried, ...own].map(settingText).join('');
}

function publicAddress(address: string, { repoPath }: Source): string {
  return /^\.\.?([/\\]|$)/.test(address) ? resolve(repoPath, address) : address.replace(/^(https?:\/\/)[^/]*@/i, '$1');
}

export function settingText([key, value]: Setting): string {
  const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const heading = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
  return `[${heading}]\n\t${name}${value === undefined ? '' : ` = ${quoted(value)}`}\n`;
}
