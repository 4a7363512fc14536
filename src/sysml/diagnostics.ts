import { clip } from '../base/text.ts';
import { groupBy } from './collections.ts';
import type { Model } from './resolve/link.ts';
import type { Problem, Reference, SourceFile } from './syntax/model.ts';
import { spell, written } from './syntax/names.ts';
import { positionOf } from './syntax/positions.ts';

export interface Diagnostic {
  path: string;
  line: number;
  column: number;
  severity: Problem['severity'];
  code: 'syntax' | 'unresolved';
  message: string;
}

/** Errors first, each kind in the order of the files. */
export function diagnosticsOf({ files, unresolved }: Model): Diagnostic[] {
  const unresolvedIn = groupBy(unresolved, ({ owner }) => owner.file);
  const all = files.flatMap(({ file, problems }) =>
    [
      ...problems.map((problem) => diagnostic(file, problem, 'syntax')),
      ...(unresolvedIn.get(file) ?? []).map(unresolvedDiagnostic),
    ].sort((a, b) => a.line - b.line || a.column - b.column),
  );
  return [...all.filter(({ severity }) => severity === 'error'), ...all.filter(({ severity }) => severity !== 'error')];
}

export function unresolvedDiagnostic(reference: Reference): Diagnostic {
  const { segments, owner } = reference;
  const stuck = segments.find(({ target }) => !target) ?? segments.at(-1);
  const part = stuck && segments.length > 1 ? `: ${clip(spell(stuck.text), 100)} is not found` : '';
  const message = `cannot resolve ${clip(written(reference), 200)}${part}`;
  return diagnostic(owner.file, { severity: 'warning', offset: stuck?.start ?? owner.start, message }, 'unresolved');
}

function diagnostic(file: SourceFile, { severity, offset, message }: Problem, code: Diagnostic['code']): Diagnostic {
  return { path: file.path, ...positionOf(file, offset), severity, code, message };
}
