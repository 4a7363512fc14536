import { redactByLine } from '../../../base/redact.ts';
import { sha256 } from '../../../base/text.ts';

export interface ChangedFile {
  /** Of its name and both of its versions, so that it names exactly what a reader saw. */
  id: string;
  path: string;
  renamedFrom?: string;
  /** Git's modes. A file that is new or deleted lacks one. */
  oldMode?: string;
  newMode?: string;
  insertions: number;
  deletions: number;
  isBinary: boolean;
}

/** `text` is the lines of a unified diff below one `@@`. */
export interface Hunk {
  oldStart: number;
  newStart: number;
  text: string;
}

export interface FileContent {
  hunks: Hunk[];
  /** Why there are none, though the content has changed. */
  withheld?: 'binary' | 'too_large';
  oldBytes?: number;
  newBytes?: number;
}

/** The files of one comparison, each with the way to its lines, which are not yet redacted. */
export type Comparison = { file: ChangedFile; read(): Promise<FileContent> }[];

export function fileId(...parts: (string | undefined)[]): string {
  return sha256(parts.join('\0')).slice(0, 16);
}

/** Each version is redacted as a whole, since a secret's lines may lie on both sides of a removed or an added one. */
export function redactHunk(hunk: Hunk): Hunk {
  const lines = hunk.text.split('\n');
  const shown = [...lines];
  for (const sign of ['-', '+']) {
    const version = lines.flatMap((line, index) =>
      line[0] === sign || line[0] === ' ' ? { index, mark: line[0], content: line.slice(1) } : [],
    );
    const redacted = redactByLine(version.map(({ content }) => content).join('\n')).split('\n');
    for (const [position, { index, mark, content }] of version.entries()) {
      if (redacted[position] !== content) shown[index] = mark + redacted[position];
    }
  }
  return { ...hunk, text: shown.join('\n') };
}
