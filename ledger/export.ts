import { lstat } from 'node:fs/promises';
import { TriangleError } from '../src/base/errors.ts';
import { ifExists, writeAtomic } from '../src/base/files.ts';
import { now } from './common.ts';
import type { Pages } from './pages.ts';

const LISTS = [
  ['jobs', ['task', 'session']],
  ['handoffs', ['handoff']],
] as const;

/** Writes every record to one file in the shape of jobs.json, a page at a time. The file appears whole or not at all. */
export async function exportLedger(pages: Pages, path: string, mayReplace: boolean) {
  const exported = { path, jobs: 0, handoffs: 0 };
  async function requireRoom() {
    const there = await ifExists(lstat(path));
    if (there && !there.isFile()) throw new TriangleError('invalid_path', `${path} is not a file. Name a file.`);
    if (there && !mayReplace)
      throw new TriangleError('file_exists', `${path} exists. Name another file, or add --force to replace it.`);
  }

  async function* text() {
    yield Buffer.from(`{\n  "schemaVersion": 1,\n  "updatedAt": "${now()}"`);
    for (const [list, kinds] of LISTS) {
      yield Buffer.from(`,\n  "${list}": [`);
      for await (const page of pages(kinds)) {
        // Without these, whoever opens the copy starts no job a second time, and is told no old news.
        const records = page.map(({ fields: { supervision, entry, seal, untold, ...fields } }) => {
          const lines = `\n${JSON.stringify(fields, null, 2)}`.replaceAll('\n', '\n    ');
          return exported[list]++ === 0 ? lines : `,${lines}`;
        });
        yield Buffer.from(records.join(''));
      }
      yield Buffer.from(exported[list] === 0 ? ']' : '\n  ]');
    }
    yield Buffer.from('\n}\n');
    await requireRoom();
  }

  await requireRoom();
  await writeAtomic(path, text(), 0o600);
  return exported;
}
