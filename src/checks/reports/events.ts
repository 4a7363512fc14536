import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { isInside } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';
import type { Findings } from './findings.ts';
import type { ReportReader } from './report-reader.ts';
import { gapSchema, testSchema } from './test-list.ts';

const file = z.string().optional();

/** One line of what a hook writes. Each process of a runner has a file of them, and their paths are absolute. */
const eventSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('start'), runner: testSchema.shape.runner, cwd: z.string(), file }),
  testSchema
    .pick({ line: true, outcome: true, message: true })
    .extend({ event: z.literal('test'), file, path: z.array(z.string()) }),
  gapSchema.omit({ runner: true }).extend({ event: z.literal('gap') }),
  z.object({ event: z.literal('end') }),
]);
export type RunnerEvent = z.infer<typeof eventSchema>;

/** What each hooked process recorded in `folder`, in the order of their starts. */
export async function readEvents(folder: string, checkout: string, reader: ReportReader): Promise<Findings[]> {
  const all: Findings[] = [];
  for (const name of (await readdir(folder).catch(() => [])).sort()) {
    const lines = (await reader.read(join(folder, name)))?.split('\n') ?? [];
    const [start, ...events] = lines.flatMap((line) => eventSchema.safeParse(tryParseJson(line)).data ?? []);
    // A runner at work elsewhere is the fixture of a test whose own runner we do not know.
    if (start?.event !== 'start' || !(await isInside(checkout, start.cwd).catch(() => false))) continue;
    const gaps: Findings['gaps'] = events.filter((each) => each.event === 'gap');
    if (!events.some((each) => each.event === 'end')) {
      gaps.push({ kind: 'ended_early', file: start.file, message: 'Its process ended before its tests had.' });
    }
    all.push({ runner: start.runner, tests: events.filter((each) => each.event === 'test'), gaps });
  }
  return all;
}
