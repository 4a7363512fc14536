import { win32 } from 'node:path';
import { TriangleError } from '../src/base/errors.ts';
import { clip } from '../src/base/text.ts';
import type { HandoffRecord } from './handoff.ts';
import { asKind, type Store } from './store.ts';

/** A handoff by its id, or by the path of its Markdown file, whose name starts with the id. */
export async function findHandoff(store: Store, reference: string): Promise<HandoffRecord> {
  const byId = await store.get(reference);
  if (byId) return asKind('handoff', byId);

  // The Windows rules split on both kinds of slash, and an imported ledger holds both.
  const name = win32.basename(reference).slice(0, 255);
  const ids = [...name.matchAll(/[-.]/g)].map(({ index }) => name.slice(0, index));
  for (const record of await store.getMany(ids)) {
    if (record.kind === 'handoff' && win32.basename(record.path ?? '') === name) return record;
  }
  throw new TriangleError(
    'not_found',
    `Handoff not found: ${clip(reference, 200)}. Give the handoff's id, or the path of its Markdown file.`,
  );
}
