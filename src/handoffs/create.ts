import { mkdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { type Artifact, saveArtifact } from '../../ledger/artifacts.ts';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import { defaultResultPath } from '../../ledger/result-path.ts';
import { asKind, keyReused, type NewRecord } from '../../ledger/store.ts';
import { markdownText } from '../base/markdown.ts';
import { redact } from '../base/redact.ts';
import { slug } from '../base/text.ts';
import type { Runtime } from '../system/runtime.ts';

type HandoffFields = Omit<NewRecord<HandoffRecord>, 'kind' | 'path' | 'resultPath'>;

/** Writes the brief, then the record, so that no record lacks its file. Safe to repeat with the same id or key. */
export async function createHandoff(runtime: Runtime, fields: HandoffFields, brief: string): Promise<HandoffRecord> {
  const { store, artifacts, paths } = runtime;
  const artifact: Artifact = { kind: 'brief', key: `${fields.id}-${slug(fields.title) || 'handoff'}.md` };
  const text = redact(`# ${markdownText(fields.title)}\n\n${brief.trimEnd()}\n`);
  const path = await saveArtifact(artifacts, artifact, text);
  // An agent that writes its result by hand expects the folder to be there.
  await mkdir(paths.results, { recursive: true });
  const resultPath = defaultResultPath(paths, fields.id);
  const { record } = await store.create({ ...fields, kind: 'handoff', path, resultPath });
  if (record.id === fields.id) return asKind('handoff', record);

  await artifacts.remove(artifact);
  if (record.kind !== 'handoff' || record.sourceJobId !== fields.sourceJobId) throw keyReused(record);
  // The brief holds the rest of the request.
  const earlier = record.path && (await artifacts.read({ kind: 'brief', key: basename(record.path) }));
  if (earlier?.toString() !== text) throw keyReused(record);
  return record;
}
