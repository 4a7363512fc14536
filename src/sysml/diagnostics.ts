import { clip } from '../base/text.ts';
import type { Model } from './resolve/link.ts';
import { type Slip, slipsOf } from './slips.ts';
import type { Problem, Reference, SourceFile } from './syntax/model.ts';
import { spell, written } from './syntax/names.ts';
import { positionOf } from './syntax/positions.ts';

export interface Diagnostic {
  path: string;
  line: number;
  column: number;
  severity: Problem['severity'];
  code: 'syntax' | 'unresolved' | Slip['code'];
  message: string;
}

/** Errors first, then slips, which nothing else would bring to light. Each kind is in the order of the files. */
export function diagnosticsOf(model: Model): Diagnostic[] {
  const syntax = model.files.flatMap(({ file, problems }) => problems.map((each) => diagnostic(file, each, 'syntax')));
  const slips = slipsOf(model).map(({ usage: { file, start }, code, message }) =>
    diagnostic(file, { severity: 'warning', offset: start, message: clip(message, 500) }, code),
  );
  return [
    ...syntax.filter(({ severity }) => severity === 'error'),
    ...slips,
    ...model.unresolved.map(unresolvedDiagnostic),
    ...syntax.filter(({ severity }) => severity !== 'error'),
  ];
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
