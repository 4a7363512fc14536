import { countFitting, PAGE_CHARS } from '../../base/answer.ts';

const MAX_PAGE_ITEMS = 250;

export interface PageRequest {
  offset?: number;
  limit?: number;
  /** For the command line, whose output has no size limit. */
  isWhole?: boolean;
}

/** The part of a list that fits one answer. Only that part is described, which may be the costly step. */
export function pageOf<T, D>(all: readonly T[], request: PageRequest, describe: (item: T) => D, budget = PAGE_CHARS) {
  const { offset = 0, limit = all.length, isWhole } = request;
  const described = all.slice(offset, offset + (isWhole ? limit : Math.min(limit, MAX_PAGE_ITEMS))).map(describe);
  const items = isWhole ? described : described.slice(0, countFitting(described, budget));
  const next = offset + items.length;
  return { items, total: all.length, ...(next < all.length && { nextOffset: next }) };
}
