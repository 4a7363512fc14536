import * as z from 'zod';
import { name, requiredProse } from '../../../base/validate.ts';

export const session = name(200);
export const prompt = requiredProse(100_000);

/** Callers of the Python program pass an empty string for a value that they do not have. */
export function optional<S extends z.ZodType>(schema: S) {
  return z.preprocess((value) => (value === '' ? undefined : value), schema.optional()).optional();
}

export function paging(defaultSize: number) {
  return { pageSize: z.int().min(1).max(100).default(defaultSize), pageToken: optional(name(2000)) };
}
