import { fileName } from '../src/base/home.ts';

export type ArtifactKind = 'brief' | 'result' | 'patch' | 'logs' | 'left-out' | 'receipt' | 'commit';

/** A slash in a key makes groups: `task-1/check.log` is in the group `task-1`. */
export interface Artifact {
  kind: ArtifactKind;
  key: string;
}

/** What belongs to a job and is too large for its record. A key that leads out of its kind throws `invalid_path`. */
export interface Artifacts {
  /** Durable when it resolves. A reader finds the old content or the new, and a stream that fails changes nothing. */
  write(artifact: Artifact, content: string | AsyncIterable<Uint8Array>): Promise<void>;
  /** As much of the range as there is. Undefined when there is no such artifact. */
  read(artifact: Artifact, range?: { offset: number; length: number }): Promise<Buffer | undefined>;
  /** The size of an artifact or a whole group, and the time of its last change. Both are 0 when there is none. */
  measure(artifact: Artifact): Promise<{ bytes: number; changedAt: number }>;
  /** The artifacts and groups directly in `group`, or at the top, in no order. */
  list(kind: ArtifactKind, group?: string): Promise<(Artifact & { isGroup: boolean })[]>;
  /** Removes an artifact or a whole group, if it is there. */
  remove(artifact: Artifact): Promise<void>;
  /** Where people and programs on this machine find it. What a program writes there is the artifact's content. */
  localPath(artifact: Artifact): string;
  /** That path, once it holds the present content, whoever wrote it. Undefined when there is no such artifact. */
  localCopy(artifact: Artifact): Promise<string | undefined>;
}

export function patchOf(id: string): Artifact {
  return { kind: 'patch', key: `${fileName(id)}.patch` };
}

/** A git pack with a commit and all that it adds to its base. */
export function packOf(commit: string): Artifact {
  return { kind: 'commit', key: `${fileName(commit)}.pack` };
}

/** The group of contents that Git LFS keeps for a commit, or one of them. */
export function largeFilesOf(commit: string, digest?: string): Artifact {
  return { kind: 'commit', key: `${fileName(commit)}.lfs${digest ? `/${digest}` : ''}` };
}

export function logOf(jobId: string, name: string): Artifact {
  return { kind: 'logs', key: `${fileName(jobId)}/${name}` };
}

/** Writes an artifact, and returns the path to show for it. */
export async function saveArtifact(artifacts: Artifacts, ...[artifact, content]: Parameters<Artifacts['write']>) {
  await artifacts.write(artifact, content);
  return artifacts.localPath(artifact);
}

/** An artifact of any size, in bounded memory. */
export async function* chunksOf(artifacts: Artifacts, artifact: Artifact): AsyncGenerator<Buffer> {
  for (let offset = 0; ; ) {
    const chunk = await artifacts.read(artifact, { offset, length: 2 ** 20 });
    if (!chunk?.length) return;
    yield chunk;
    offset += chunk.length;
  }
}
