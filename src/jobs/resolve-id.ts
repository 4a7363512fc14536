import { notFound, type Store } from '../../ledger/store.ts';
import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';

const LISTED_MATCHES = 5;
const SHORT_ID_CHARS = 4;

/** The id that a person means by its start, in any case, with or without a leading word such as `task-`. */
export async function resolveId(store: Store, typed: string): Promise<string> {
  const prefix = typed.trim().toLowerCase();
  if (!prefix) throw new TriangleError('invalid_arguments', ({ list }) => `The id is empty. ${list} shows the ids.`);
  if (await store.get(typed)) return typed;

  const all = (await store.list()).filter(({ id }) => spellings(id).some((each) => each.startsWith(prefix)));
  const exact = all.filter(({ id }) => spellings(id).includes(prefix));
  // A task's own handoffs are not listed, so they must not spoil a prefix that looks unique.
  const listed = all.filter(({ taskId }) => !taskId);
  const matches = [exact, listed].find((some) => some.length > 0) ?? all;
  const [only] = matches;
  if (!only) throw notFound(typed);
  if (matches.length === 1) return only.id;

  const named = matches.slice(0, LISTED_MATCHES).map(({ id, title }) => `${id} (${clip(oneLine(title), 40)})`);
  const more = matches.length > named.length ? `, and ${matches.length - named.length} more` : '';
  throw new TriangleError(
    'ambiguous_id',
    `${clip(typed, 100)} starts ${matches.length} ids: ${named.join(', ')}${more}. Type more of the one you mean.`,
  );
}

/** Gives a short start of a task's id that `resolveId` takes for that task alone. */
export async function idShortener(store: Store): Promise<(id: string) => string> {
  const listed = (await store.list()).filter(({ taskId }) => !taskId);
  const all = listed.flatMap(({ id }) => [...new Set(spellings(id))]);
  return (id) => {
    for (let length = SHORT_ID_CHARS; length < id.length; length++) {
      const start = id.replace(/^task-/, '').slice(0, length);
      if (all.filter((each) => each.startsWith(start)).length === 1) return start;
    }
    return id;
  };
}

function spellings(id: string): string[] {
  return [id.toLowerCase(), id.toLowerCase().replace(/^[a-z]+-/, '')];
}
