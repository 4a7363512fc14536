import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import { defaultResultPath } from '../../ledger/result-path.ts';
import { asKind, keyReused, type NewRecord } from '../../ledger/store.ts';
import { ifExists, writeAtomic } from '../base/files.ts';
import { ensureHome } from '../base/home.ts';
import { markdownText } from '../base/markdown.ts';
import { redact } from '../base/redact.ts';
import { slug } from '../base/text.ts';
import type { Runtime } from '../system/runtime.ts';

type HandoffFields = Omit<NewRecord<HandoffRecord>, 'kind' | 'path' | 'resultPath'>;

/** Writes the brief, then the record, so that no record lacks its file. Safe to repeat with the same id or key. */
export async function createHandoff(runtime: Runtime, fields: HandoffFields, brief: string): Promise<HandoffRecord> {
  const { store, paths } = runtime;
  const path = join(paths.handoffs, `${fields.id}-${slug(fields.title) || 'handoff'}.md`);
  await ensureHome(paths);
  await mkdir(paths.results, { recursive: true });
  const text = redact(`# ${markdownText(fields.title)}\n\n${brief.trimEnd()}\n`);
  await writeAtomic(path, text);
  const resultPath = defaultResultPath(paths, fields.id);
  const { record } = await store.create({ ...fields, kind: 'handoff', path, resultPath });
  if (record.id === fields.id) return asKind('handoff', record);

  await rm(path, { force: true });
  if (record.kind !== 'handoff' || record.sourceJobId !== fields.sourceJobId) throw keyReused(record);
  // The brief holds the rest of the request.
  if (!record.path || (await ifExists(readFile(record.path, 'utf8'))) !== text) throw keyReused(record);
  return record;
}
