import { lstat, readdir } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { TriangleError } from '../src/base/errors.ts';
import { exists, ifExists, measure, removePath, withRegularFile, writeAtomic } from '../src/base/files.ts';
import { ensureHome, type HomePaths } from '../src/base/home.ts';
import type { Artifact, ArtifactKind, Artifacts } from './artifacts.ts';

const FOLDERS = {
  brief: 'handoffs',
  result: 'results',
  patch: 'patches',
  logs: 'logs',
  'left-out': 'leftOut',
  receipt: 'receipts',
  commit: 'commits',
} as const satisfies Record<ArtifactKind, keyof HomePaths>;

/** Artifacts as files in the home folder. Agents can write in some of its folders, so no symlink is read through. */
export function openFileArtifacts(paths: HomePaths): Artifacts {
  const localPath = (artifact: Artifact) => artifactPath(paths, artifact);
  return {
    localPath,

    localCopy: async (artifact) => ((await exists(localPath(artifact))) ? localPath(artifact) : undefined),

    async write(artifact, content) {
      await ensureHome(paths);
      // Briefs may go to a folder that the user has chosen to share.
      await writeAtomic(localPath(artifact), content, artifact.kind === 'brief' ? undefined : 0o600);
    },

    read: async (artifact, { offset, length } = { offset: 0, length: Number.POSITIVE_INFINITY }) =>
      withRegularFile(localPath(artifact), async (file, size) => {
        const buffer = Buffer.alloc(Math.max(0, Math.min(length, size - offset)));
        return buffer.subarray(0, (await file.read(buffer, 0, buffer.length, offset)).bytesRead);
      }),

    measure: async (artifact) => measure(localPath(artifact)),

    async list(kind, group) {
      const folder = group === undefined ? artifactFolder(paths, kind) : localPath({ kind, key: group });
      if (group !== undefined && !(await ifExists(lstat(folder)))?.isDirectory()) return [];
      const entries = (await ifExists(readdir(folder, { withFileTypes: true }))) ?? [];
      const prefix = group === undefined ? '' : `${group}/`;
      return entries.map((entry) => ({ kind, key: prefix + entry.name, isGroup: entry.isDirectory() }));
    },

    remove: async (artifact) => removePath(localPath(artifact)),
  };
}

export function artifactFolder(paths: HomePaths, kind: ArtifactKind): string {
  return paths[FOLDERS[kind]];
}

function artifactPath(paths: HomePaths, { kind, key }: Artifact): string {
  const folder = artifactFolder(paths, kind);
  const path = join(folder, key);
  if (path.startsWith(folder + sep) && path !== folder + sep) return path;
  throw new TriangleError('invalid_path', `${JSON.stringify(key)} does not name a file inside ${folder}.`);
}
