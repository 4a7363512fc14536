import { TriangleError } from '../base/errors.ts';
import { filesOf, transact } from './transaction.ts';
import type { Workspace } from './workspace.ts';

interface Options {
  subject: string;
  dryRun: boolean | undefined;
  /** What a file that is there lacks, or undefined if it serves as it is. By default it has to be the same text. */
  lack?(existing: string): string | undefined;
}

/** Creates files, and never changes one that exists: if such a file does not serve, nothing is written. */
export async function writeNewFiles(workspace: Workspace, files: Record<string, string>, options: Options) {
  const result = await transact(workspace, options, async (draft) => {
    const kept: string[] = [];
    const conflicts: string[] = [];
    for (const [file, content] of Object.entries(files)) {
      const existing = (await draft.read((await draft.find(file)) ?? file))?.replace(/\r\n/g, '\n');
      if (existing === undefined) await draft.write(file, content);
      else kept.push(file);
      if (existing === undefined || existing === content) continue;
      const lack = options.lack ? options.lack(existing) : 'differs from what would be written';
      if (lack) conflicts.push(`${file} exists and ${lack}`);
    }
    const advice = 'It is never overwritten: take what you need from a dry run, or delete it first.';
    const warning = conflicts.length > 0 ? `${conflicts.join('; ')}. ${advice}` : undefined;
    if (warning && !options.dryRun) throw new TriangleError('file_exists', warning);
    return { files_kept: kept, ...(warning && { warning }) };
  });
  return { ...result, files_created: filesOf(result.changes, 'created') };
}
