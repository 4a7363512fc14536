import { TriangleError } from '../base/errors.ts';
import type { Span, Splice } from '../base/splice.ts';

export type KnownStatus = 'pending' | 'active' | 'completed';
export type PhaseStatus = KnownStatus | 'unknown';
export type StepKind = 'step' | 'deliverable' | 'done_criterion';

interface Location {
  file: string;
  line: number;
}

/** What is wrong in a file. One that `blocks` could hide a step or a status, so no phase moves past it. */
export interface Problem extends Location {
  message: string;
  blocks?: boolean;
}

/** One list item that is a step. */
export interface StepItem extends Location {
  kind: StepKind;
  text: string;
  ticked: boolean;
  /** The tasks named beside it. */
  jobIds: string[];
  /** What stands between its brackets, unless it has none. */
  box: Span | undefined;
  textSpan: Span;
  /** With its bullet and whatever is nested in it. */
  whole: Span;
  /** Neighbours in one group may be worked on at the same time: spec-kit's `[P]`, and GSD's waves. */
  group: string | undefined;
}

/** An empty checkbox that is no step, such as one in a table. It is open work all the same. */
export interface StrayBox extends Location {
  /** The whole line. */
  text: string;
}

interface Artifact {
  file: string;
  pattern: string;
  /** Absent for a deliverable that names a path. */
  whole?: Span;
}

/** What a phase's section, or its own file, asks for. */
export interface Work {
  items: StepItem[];
  artifacts: Artifact[];
  strayBoxes: StrayBox[];
}

export const FIELD_NAMES = ['description', 'started', 'completed', 'validated', 'forced'] as const;
export type FieldName = (typeof FIELD_NAMES)[number];

export interface Named {
  id: string | null;
  name: string;
}

/** A phase as the index alone has it. */
export interface Entry extends Named {
  line: number;
  /** Where its section ends, if it has one. */
  end?: number;
  status: PhaseStatus;
  /** The file's own word, when it is none of our statuses. */
  statusText?: string;
  /** Set when the file gives it two statuses, or has it twice. */
  conflict?: Problem;
  fields: Partial<Record<FieldName, string>>;
  work?: Work;

  setStatus(status: KnownStatus): Splice[];
  /** A field that is not there is added only if `add` is set or the file keeps such fields. Undefined clears it. */
  setField(name: FieldName, value: string | undefined, add?: boolean): Splice[];
  rename(name: string): Splice[];
  remove(): Splice[];
}

export interface NewEntry extends Named {
  description: string | undefined;
  /** Its lists, as Markdown, if they are to stand in the index. */
  lists?: string;
}

/** PHASES.md, in Markdown or JSON. Its edits are splices, which hold for the text that it was read from. */
export interface Index {
  projectName: string | undefined;
  entries: Entry[];
  problems: Problem[];
  /** What was taken for granted in reading it, and may well be meant. */
  warnings: string[];
  /** Whether a new phase gets a section, which has room for its lists. */
  hasSections?: boolean;
  /** Whether phases have ids here. */
  isNumbered: boolean;
  /** Whether it is in one of our own formats, where every phase has a file. */
  isManaged: boolean;
  append(entries: readonly NewEntry[]): Splice[];
  /** Brings the count of phases up to date and, given a time, the time of the last change. */
  stamp(time: string | undefined): Splice[];
}

/** A name with case, spacing and punctuation set aside. */
export function fold(name: string): string {
  return (
    name
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}\p{M}+#]/gu, '') || name
  );
}

/** `01` and `1` are one id. */
export function foldId(id: string | null): string {
  return (id ?? '').toLowerCase().replace(/^0+(?=\d)/, '');
}

export function located({ file, line, message }: Problem): string {
  return `${file}, line ${line}: ${message}`;
}

export function errorAt(code: string, problem: Problem): TriangleError {
  return new TriangleError(code, located(problem), { details: { file: problem.file, line: problem.line } });
}
