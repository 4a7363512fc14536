import { posix } from 'node:path';
import * as z from 'zod';
import type { Files } from './files.ts';
import { isOutside, pathFrom } from './steps.ts';

const LIST_FLAG = /^(-r|--requirement|-c|--constraint)$/;
const LINKS_FLAG = /^(-f|--find-links)$/;
const VALUE_FLAG = /^(-i|--(extra-)?index-url|--trusted-host|--(no|only)-binary|--timeout|--retries|--hash)$/;
const PLAIN_FLAG =
  /^(-[qvU]+|--(quiet|upgrade|pre|prefer-binary|require-hashes|no-index|no-cache-dir|no-build-isolation|disable-pip-version-check))$/;
const EDITABLE_FLAG = /^(-e|--editable)$/;
const MAX_DEPTH = 5;

const pyprojectSchema = z.object({
  project: z.object({
    name: z.string(),
    dependencies: z.array(z.string()).default([]),
    'optional-dependencies': z.record(z.string(), z.array(z.string())).default({}),
  }),
});

/** The arguments of `pip install`, parted into what comes from elsewhere and what is built from the workspace. */
interface Parted {
  others: string[];
  projects: { folder: string; extras: string[] }[];
  inputs: string[];
}

/**
 * Arguments that install all that these would, except the workspace's own projects, whose declared dependencies take
 * their place. Undefined where there is one that we cannot read.
 */
export async function withoutOwnProjects(files: Files, folder: string, args: string[]) {
  const parted = await part(files, folder, folder, args, 0);
  if (!parted) return undefined;
  const { others, projects, inputs } = parted;
  const declared = await Promise.all(projects.map((project) => declaredBy(files, project.folder, project.extras)));
  // One may need another, which must not be looked for in an index under its name.
  if (projects.length > 1 && declared.includes(undefined)) return undefined;
  const ownNames = declared.map((each) => each?.name);
  const needed = declared.flatMap((each) => each?.needs ?? []).filter((need) => !ownNames.includes(nameOf(need)));
  if (needed.some((need) => /@\s*(file:|\{|\.)/.test(need))) return undefined;
  return { args: [...others, ...needed], inputs, hasOwnProjects: projects.length > 0 };
}

/** `listFolder` holds the list that the arguments come from, and so starts the paths of further lists. */
async function part(files: Files, folder: string, listFolder: string, args: string[], depth: number) {
  const parted: Parted = { others: [], projects: [], inputs: [] };
  const queue = args.flatMap((word) => /^(--[\w-]+)=(.*)$/.exec(word)?.slice(1) ?? word);
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (LIST_FLAG.test(word)) {
      const path = pathFrom(listFolder, queue.shift() ?? '');
      if (!files.has(path) || depth > MAX_DEPTH) return undefined;
      const inner = await part(files, folder, posix.dirname(path), wordsOf(await files.text(path)), depth + 1);
      if (!inner) return undefined;
      parted.others.push(...(inner.projects.length > 0 ? inner.others : [word, posix.relative(folder, path)]));
      parted.projects.push(...inner.projects);
      parted.inputs.push(path, ...inner.inputs);
    } else if (LINKS_FLAG.test(word) || VALUE_FLAG.test(word)) {
      const value = queue.shift() ?? '';
      const places = LINKS_FLAG.test(word) ? [folder, listFolder].map((from) => pathFrom(from, value)) : [];
      parted.others.push(word, value);
      parted.inputs.push(...places.flatMap((path) => files.below(path)));
    } else if (PLAIN_FLAG.test(word)) parted.others.push(word);
    else {
      const wanted = EDITABLE_FLAG.test(word) ? (queue.shift() ?? '') : word;
      const [, given = '', extras = ''] = /^(.*?)(?:\[([^\]]*)\])?$/s.exec(wanted) ?? [];
      const path = pathFrom(folder, given);
      const isPath = wanted !== word || /^[^:@;]*[/\\]|^\.|\.(whl|zip|tar\.gz)$/.test(given);
      if (/^-|\bfile:/.test(wanted)) return undefined;
      if (!isPath || (wanted === word && given.includes('://'))) parted.others.push(wanted);
      else if (isOutside(path) || !files.has(path)) return undefined;
      else if (files.kinds.get(path) === 'folder') parted.projects.push({ folder: path, extras: extras.split(',') });
      else {
        parted.others.push(wanted);
        parted.inputs.push(path);
      }
    }
  }
  // Only pip fills in a list's variables, so such a list cannot be spelled out.
  return parted.projects.length > 0 && parted.others.some((word) => word.includes('${')) ? undefined : parted;
}

/** A list of requirements as arguments. A requirement is one, whatever spaces it has. */
function wordsOf(list: string): string[] {
  const lines = list.replace(/\\\r?\n/g, ' ').split(/\r?\n/);
  return lines.flatMap((line) => {
    const [, requirement = '', options = ''] = /^(.*?)((?:^|\s)--?[a-z].*)?$/.exec(line.replace(/(^|\s)#.*/, '')) ?? [];
    return [requirement.trim(), ...options.split(/\s+/)].filter(Boolean);
  });
}

async function declaredBy(files: Files, folder: string, extras: string[]) {
  const text = await files.text(folder, 'pyproject.toml');
  const parsed = await import('smol-toml').then(({ parse }) => parse(text)).catch(() => undefined);
  const project = pyprojectSchema.safeParse(parsed).data?.project;
  if (!project) return undefined;
  const name = nameOf(project.name);
  const [needs, wanted] = [[...project.dependencies], new Set(extras.map((extra) => extra.trim()))];
  for (const extra of wanted) {
    for (const need of project['optional-dependencies'][extra] ?? []) {
      needs.push(need);
      // An extra may be made of the project's other extras.
      const inner = nameOf(need) === name ? (/\[(.*)\]$/.exec(need)?.[1]?.split(',') ?? []) : [];
      for (const each of inner) wanted.add(each.trim());
    }
  }
  return { name, needs };
}

function nameOf(requirement: string): string {
  return (/^[\w.-]*/.exec(requirement.trim())?.[0] ?? '').toLowerCase().replace(/[-_.]+/g, '-');
}
