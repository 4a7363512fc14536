import { statSync } from 'node:fs';
import { readText } from '../../base/files.ts';
import { sha256 } from '../../base/text.ts';
import type { Graph, GraphNode } from '../graph/graph.ts';
import { LIMITS } from '../limits.ts';
import type { SourceFile } from '../syntax/model.ts';

export interface StaleFile {
  path: string;
  change: 'added' | 'modified' | 'removed';
}

/** How each document looked on disk when its content was last compared, and what came of that. */
const compared = new WeakMap<GraphNode, { stamp: string; isSame: boolean }>();

/** How the files differ from those that were indexed. Content decides, not the time of a file. */
export function staleFiles({ documents }: Graph, files: readonly SourceFile[]): StaleFile[] {
  const digests = new Map(documents.map(({ path, digest }) => [path, digest]));
  const present = new Set(files.map(({ path }) => path));
  return [
    ...files.flatMap(({ path, text }): StaleFile[] => {
      const digest = digests.get(path);
      return digest === sha256(text) ? [] : [{ path, change: digest ? 'modified' : 'added' }];
    }),
    ...documents.flatMap(({ path }): StaleFile[] => (present.has(path) ? [] : [{ path, change: 'removed' }])),
  ];
}

/** Whether an indexed file has changed or gone. Cheap enough for every query, but blind to new files. */
export async function hasChangedFile({ documents }: Graph): Promise<boolean> {
  for (const document of documents) {
    const stamp = stampOf(document.path);
    let known = compared.get(document);
    if (known?.stamp !== stamp) {
      const text = await readText(document.path, LIMITS.fileBytes).catch(() => undefined);
      known = { stamp, isSame: text !== undefined && sha256(text) === document.digest };
      compared.set(document, known);
    }
    if (!known.isSame) return true;
  }
  return false;
}

/** Synchronous, since a trip through the thread pool for each file would cost ten times the call. */
function stampOf(path: string): string {
  try {
    const { size, mtimeMs, ctimeMs } = statSync(path);
    return `${size} ${mtimeMs} ${ctimeMs}`;
  } catch {
    return '';
  }
}
