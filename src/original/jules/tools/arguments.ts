import * as z from 'zod';
import { name, requiredProse } from '../../../base/validate.ts';

export const session = name(200);
export const prompt = requiredProse(100_000);

export function paging(defaultSize: number) {
  return { pageSize: z.int().min(1).max(100).default(defaultSize), pageToken: name(2000).optional() };
}
