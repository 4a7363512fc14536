import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { uniqueName, writeAtomic } from './files.ts';
import { ensureHome, type HomePaths } from './home.ts';
import { clip } from './text.ts';
import { isRecord } from './validate.ts';

/** The smallest output limit among the clients. */
export const MAX_ANSWER_CHARS = 12_000;
/** What a paged list may fill, leaving room for the fields around it. */
export const PAGE_CHARS = 11_000;
const KEPT_ANSWERS = 100;

/** How many of the first `items` fit one page. At least one does, so that paging always advances. */
export function countFitting(items: readonly unknown[], budget = PAGE_CHARS): number {
  let used = 0;
  const over = items.findIndex((item) => {
    used += JSON.stringify(item).length + 1;
    return used > budget;
  });
  return over === -1 ? items.length : Math.max(over, 1);
}

/**
 * The safety net under every reply: one that is too long has its longest texts cut, then its lists, and gains
 * `truncated` and `fullPath`, a file with the whole.
 */
export async function fitAnswer(answer: object, paths: HomePaths): Promise<Record<string, unknown>> {
  if (fits(answer)) return { ...answer };
  // The call itself succeeded, so a full disk must not turn its answer into an error.
  const fullPath = await saveWhole(answer, paths).catch(() => undefined);
  const limits = [
    ...[8000, 4000, 2000, 1000, 500, 250].map((chars) => ({ chars, items: Number.POSITIVE_INFINITY })),
    ...[100, 50, 30, 20, 10, 5, 2, 1].map((items) => ({ chars: 250, items })),
  ];
  for (const limit of limits) {
    const cut = { ...Object(shrink(answer, limit)), truncated: true, fullPath };
    if (fits(cut)) return cut;
  }
  return { truncated: true, fullPath };
}

function fits(answer: object): boolean {
  return JSON.stringify(answer).length < MAX_ANSWER_CHARS;
}

function shrink(value: unknown, limit: { chars: number; items: number }): unknown {
  if (typeof value === 'string') return clip(value, limit.chars);
  if (Array.isArray(value)) return value.slice(0, limit.items).map((item) => shrink(item, limit));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).slice(0, Math.max(limit.items, 50));
  return Object.fromEntries(entries.map(([key, item]) => [key, shrink(item, limit)]));
}

async function saveWhole(answer: object, paths: HomePaths): Promise<string> {
  await ensureHome(paths);
  const path = join(paths.answers, `${Date.now()}-${uniqueName()}.json`);
  await writeAtomic(path, JSON.stringify(answer, null, 2));
  const saved = (await readdir(paths.answers)).filter((name) => name.endsWith('.json')).sort();
  await Promise.all(saved.slice(0, -KEPT_ANSWERS).map((name) => rm(join(paths.answers, name), { force: true })));
  return path;
}
