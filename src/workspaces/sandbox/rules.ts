import * as z from 'zod';

export const ruleSchema = z.object({
  path: z.string(),
  /** `private` is a folder of the run's own in that place: it starts empty, and nothing written there comes out. */
  access: z.enum(['write', 'read', 'private', 'hidden']),
  /** What appears at `path`, when that is not what lies there outside. */
  source: z.string().optional(),
  /** Set when the source is missing and has to be made first: a file's content, or null for a folder. */
  create: z.string().nullable().optional(),
  /** Set for a file that is hidden, which is done by other means than for a folder. */
  isFile: z.boolean().optional(),
});
export type Rule = z.infer<typeof ruleSchema>;
export type Access = Rule['access'];

/** The rule with the longest path decides. Of two for one path, the later does. */
export function ruleFor(rules: readonly Rule[], path: string): Rule | undefined {
  return inForce(rules.filter((rule) => isWithin(rule.path, path))).at(-1);
}

/** One rule for each path, each after those for the folders above it. */
export function inForce(rules: readonly Rule[]): Rule[] {
  return [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.length - b.path.length);
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || folder === '/' || (path[folder.length] === '/' && path.startsWith(folder));
}
