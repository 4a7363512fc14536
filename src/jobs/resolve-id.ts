import { notFound, type Store } from '../../ledger/store.ts';
import { spellingsOf } from '../../ledger/stored.ts';
import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';

const LISTED_MATCHES = 5;
const SHORT_ID_CHARS = 4;

/** The id that a person means by its start, in any case, with or without a leading word such as `task-`. */
export async function resolveId(store: Store, typed: string): Promise<string> {
  const prefix = typed.trim().toLowerCase();
  if (!prefix) throw new TriangleError('invalid_arguments', ({ list }) => `The id is empty. ${list} shows the ids.`);
  if (await store.get(typed)) return typed;

  const all = await store.list({ idStarts: [prefix] });
  const exact = all.filter(({ id }) => spellingsOf(id).includes(prefix));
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

/** For each of `ids`, gives a short start that `resolveId` takes for that task alone. */
export async function idShortener(store: Store, ids: string[]): Promise<(id: string) => string> {
  const startOf = (id: string, length: number) => id.replace(/^task-/, '').slice(0, length);
  const alike = await store.list({ isStandalone: true, idStarts: ids.map((id) => startOf(id, SHORT_ID_CHARS)) });
  const all = alike.flatMap(({ id }) => [...new Set(spellingsOf(id))]);
  return (id) => {
    for (let length = SHORT_ID_CHARS; length < id.length; length++) {
      const start = startOf(id, length);
      if (all.filter((each) => each.startsWith(start)).length === 1) return start;
    }
    return id;
  };
}
