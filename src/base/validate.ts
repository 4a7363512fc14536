import * as z from 'zod';
// Reached as `z.core`, it would bring every one of zod's locales into the bundles.
import { toDotPath } from 'zod/v4/core';
import { redact } from './redact.ts';
import { clip } from './text.ts';

const MAX_ISSUES = 5;

/** Prose from a user or an agent. Secrets leave it here, before it can reach the ledger or a prompt. */
export function prose(maxLength: number) {
  return z.string().max(maxLength, { abort: true }).overwrite(redact);
}

/** Prose that has to say something. */
export function requiredProse(maxLength: number) {
  return prose(maxLength).refine((text) => text.trim() !== '', 'must not be empty');
}

/** A path, ref, id or other name that is passed on to the operating system. */
export function name(maxLength = 4096) {
  return z
    .string()
    .min(1, { abort: true })
    .max(maxLength, { abort: true })
    .refine((text) => !/\p{Cc}/u.test(text), 'must not contain control characters');
}

/** Up to a week. */
export const seconds = z
  .number()
  .min(0)
  .max(7 * 24 * 3600);
export const requestKey = name(200).optional().describe('Repeating a key starts nothing new');

/** Models often send a single item bare. */
export function listOf(item: z.ZodString, maxItems: number) {
  return z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item).max(maxItems));
}

export const textList = listOf(prose(4000), 100);

/** Every problem with the key that it concerns. Parse with `reportInput`, so that a missing key reads as missing. */
export function describeIssues(error: z.ZodError, nameOf = (key: string) => key): string {
  const issues = error.issues.slice(0, MAX_ISSUES).map((issue) => {
    const key = toDotPath(issue.path).replace(/^\w+/, nameOf);
    const isMissing = key && 'input' in issue && issue.input === undefined;
    const choices = issue.code === 'invalid_value' ? ` (${issue.values.map(String).join(', ')})` : '';
    if (isMissing && issue.code !== 'custom') return `${clip(key, 100)} is required${choices}`;
    return clip(key ? `${clip(key, 100)}: ${issue.message}` : issue.message, 400);
  });
  const more = error.issues.length - issues.length;
  return issues.join('; ') + (more > 0 ? `; and ${more} more` : '');
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
