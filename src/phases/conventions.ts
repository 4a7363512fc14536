import { posix } from 'node:path';
import { unique } from '../base/collections.ts';
import { fold, foldId, type Named } from './model.ts';
import type { NamingStyle, Template } from './sentinel.ts';
import { DEFAULT_TEMPLATES } from './templates.ts';
import { insidePath, type Workspace } from './workspace.ts';

type KeyedTemplate = Template & { key: string };

export const BY_NAME = 'PHASE-{name}.md';
export const BY_ID = 'PHASE-{id}.md';

export function phaseFileName({ phaseFolder }: Workspace, pattern: string, phase: Named): string {
  return posix.join(phaseFolder, insidePath(fill(pattern, phase)));
}

export function branchName({ sentinel }: Workspace, phase: Named): string | undefined {
  const pattern = sentinel.conventions?.naming?.branch_names;
  return pattern && fill(pattern, phase);
}

/** `name` as the convention would have it. */
export function conventionalName({ sentinel }: Workspace, name: string): string {
  const words =
    name
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  const capitals = words.map((word) => word.replace(/^./u, (letter) => letter.toUpperCase()));
  const styles: Record<NamingStyle, string> = {
    any: name,
    'kebab-case': words.join('-'),
    snake_case: words.join('_'),
    camelCase: [words[0], ...capitals.slice(1)].join(''),
    PascalCase: capitals.join(''),
  };
  return styles[sentinel.conventions?.naming?.phase_names ?? 'any'];
}

export function templateNames({ sentinel }: Workspace): string[] {
  return Object.keys({ ...DEFAULT_TEMPLATES, ...sentinel.phase_templates });
}

export function ownTemplate({ sentinel }: Workspace, name: string): KeyedTemplate | undefined {
  return templateIn(sentinel.phase_templates ?? {}, name);
}

/** The project's own template of that name, or else ours. */
export function findTemplate(workspace: Workspace, name: string): KeyedTemplate | undefined {
  return ownTemplate(workspace, name) ?? templateIn(DEFAULT_TEMPLATES, name);
}

/** The suites that sentinel.yml names for a phase. Undefined when it says nothing, which an empty list is not. */
export function namedValidators(workspace: Workspace, phase: Named & { template?: string }): string[] | undefined {
  const byPhase = Object.entries(workspace.sentinel.validators ?? {}).filter(([key]) => isCalled(phase, key));
  const ofTemplate = ownTemplate(workspace, phase.template ?? phase.name)?.validators;
  const lists = [ofTemplate, ...byPhase.map(([, suites]) => suites)].filter((list) => list !== undefined);
  return lists.length > 0 ? unique(lists.flat()) : undefined;
}

export function isCalled({ id, name }: Named, reference: string): boolean {
  return fold(name) === fold(reference) || (id !== null && foldId(id) === foldId(reference.replace(/^phase\s*/i, '')));
}

function templateIn(templates: Record<string, Template>, name: string): KeyedTemplate | undefined {
  const found = Object.entries(templates).find(([key]) => fold(key) === fold(name));
  return found && { ...found[1], key: found[0] };
}

/** Only letters, digits and dashes reach a file or branch name, in any script. */
function fill(pattern: string, { id, name }: Named): string {
  const stem = (text: string) => [...(text.match(/[\p{L}\p{N}\p{M}_]+/gu) ?? []).join('-')].slice(0, 60).join('');
  const fromName = stem(name.toLowerCase()) || stem(id ?? '') || 'unnamed';
  const fromId = id?.replace(/[^\w.-]|^\.+/g, '') || fromName;
  return pattern.replaceAll('{name}', fromName).replaceAll('{id}', fromId);
}
