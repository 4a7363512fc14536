import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import { defaultResultPath } from '../../ledger/result-path.ts';
import { asKind, keyReused, type NewRecord } from '../../ledger/store.ts';
import { writeAtomic } from '../base/files.ts';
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
  await writeAtomic(path, redact(`# ${markdownText(fields.title)}\n\n${brief.trimEnd()}\n`));
  const resultPath = defaultResultPath(paths, fields.id);
  const { record } = await store.create({ ...fields, kind: 'handoff', path, resultPath });
  if (record.id !== fields.id) await rm(path, { force: true });
  if (record.title !== fields.title || record.repoPath !== fields.repoPath) throw keyReused(record);
  return asKind('handoff', record);
}
