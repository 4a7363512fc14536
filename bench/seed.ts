import { Archive } from '../ledger/archive.ts';
import { serializeDocument } from '../ledger/document.ts';
import { writeFiles } from '../test/support/sandbox.ts';

const STATUSES = ['COMPLETED', 'COMPLETED', 'COMPLETED', 'FAILED'];
const RECORDS_PER_SEGMENT = 50;

/**
 * Gives the sandbox a ledger of `count` finished records, half Jules jobs and half handoffs, laid out as daily use
 * leaves it: the newest in jobs.json, and the rest in the archive, fifty to a segment.
 */
export async function seedLedger(box, count) {
  const records = Array.from({ length: count }, (_, index) => stored(index, box.root));
  const recent = records.splice(-100);
  const archive = new Archive(box.runtime().paths.archive);
  for (let start = 0; start < records.length; start += RECORDS_PER_SEGMENT) {
    await archive.add(records.slice(start, start + RECORDS_PER_SEGMENT), start + 1);
  }
  const document = {
    header: {},
    commit: count,
    nextSequence: count + 1,
    records: new Map(recent.map((each) => [each.fields.id, each])),
  };
  writeFiles(box.home, { 'jobs.json': serializeDocument(document) });
}

function stored(index, repoPath) {
  const at = new Date(Date.UTC(2026, 0, 1) + index * 1_800_000).toISOString();
  const status = STATUSES[index % STATUSES.length];
  const common = {
    title: `Tighten the parser, part ${index}`,
    status,
    repoPath,
    notes: [],
    createdAt: at,
    updatedAt: at,
    sequence: index + 1,
    revision: 3,
    timeline: ['QUEUED', 'RUNNING', status].map((each) => ({ at, status: each })),
  };
  const prose = 'Dates with a two-digit year should be refused with a clear message. '.repeat(4);
  return index % 2 === 0
    ? {
        kind: 'session',
        fields: { id: `jules-${index}`, provider: 'jules', prompt: prose, external: { id: `${index}` }, ...common },
      }
    : {
        kind: 'handoff',
        fields: {
          id: `handoff-${index}`,
          provider: 'antigravity',
          submittedResult: { status, summary: prose },
          ...common,
        },
      };
}
