import { expression } from './expressions.ts';
import type { Element, ReferenceKind } from './model.ts';
import { words } from './names.ts';
import type { Parser } from './parser.ts';

export const DIRECTIONS = words('in out inout');

/** The token that opens a clause, the word that must follow it, and what the names after it are. */
const CLAUSES = new Map<string, { kind: ReferenceKind; second?: string }>([
  [':', { kind: 'typing' }],
  ['defined', { kind: 'typing', second: 'by' }],
  ['typed', { kind: 'typing', second: 'by' }],
  [':>', { kind: 'subsetting' }],
  ['subsets', { kind: 'subsetting' }],
  [':>>', { kind: 'redefinition' }],
  ['redefines', { kind: 'redefinition' }],
  ['::>', { kind: 'reference' }],
  ['references', { kind: 'reference' }],
  ['=>', { kind: 'crossing' }],
  ['crosses', { kind: 'crossing' }],
  ['~', { kind: 'conjugation' }],
  ['conjugates', { kind: 'conjugation' }],
  ['chains', { kind: 'chaining' }],
  ['inverse', { kind: 'mention', second: 'of' }],
  ['featured', { kind: 'mention', second: 'by' }],
  ['disjoint', { kind: 'mention', second: 'from' }],
  ['unions', { kind: 'mention' }],
  ['intersects', { kind: 'mention' }],
  ['differences', { kind: 'mention' }],
]);
const VALUE_MARKS = words('= := default');

/** Whether a token of this kind goes on with a feature's declaration after its name, or starts its value. */
export function continuesDeclaration(kind: string): boolean {
  return CLAUSES.has(kind) || kind === 'ordered' || kind === 'nonunique' || VALUE_MARKS.has(kind);
}

export function identification(parser: Parser, element: Element): void {
  if (parser.eat('<')) {
    element.shortName = parser.name();
    parser.expect('>');
  }
  if (parser.at('NAME')) element.name = parser.name();
}

export function classifierDeclaration(parser: Parser, element: Element): void {
  const isKerml = parser.file.language === 'kerml';
  if (isKerml) parser.eat('all');
  identification(parser, element);
  if (isKerml) multiplicity(parser, element);
  for (;;) {
    const kind = CLAUSES.get(parser.token.kind)?.kind;
    if (parser.eat(':>') || parser.eat('specializes')) parser.references(element, 'specialization');
    else if (isKerml && (kind === 'conjugation' || kind === 'mention')) clause(parser, element);
    else return;
  }
}

export function featureDeclaration(parser: Parser, element: Element): void {
  if (parser.file.language === 'kerml') parser.eat('all');
  identification(parser, element);
  featureSpecializations(parser, element);
}

/** A feature's declaration with its value. */
export function usageDeclaration(parser: Parser, element: Element): void {
  featureDeclaration(parser, element);
  valuePart(parser, element);
}

/** The same for a feature that names another in the place of itself, as in `perform a.b`. */
export function usageReference(parser: Parser, element: Element, kind: ReferenceKind = 'reference'): void {
  parser.reference(element, kind);
  featureSpecializations(parser, element);
  valuePart(parser, element);
}

function featureSpecializations(parser: Parser, element: Element): void {
  while (clause(parser, element) || multiplicity(parser, element) || parser.eat('ordered') || parser.eat('nonunique'));
}

export function multiplicity(parser: Parser, element: Element): boolean {
  if (!parser.eat('[')) return false;
  expression(parser, element);
  parser.expect(']');
  return true;
}

export function valuePart(parser: Parser, element: Element): void {
  if (!VALUE_MARKS.has(parser.token.kind)) return;
  if (parser.next().kind === 'default' && !parser.eat('=')) parser.eat(':=');
  element.value = expression(parser, element);
}

function clause(parser: Parser, element: Element): boolean {
  const found = CLAUSES.get(parser.token.kind);
  if (!found) return false;
  parser.next();
  if (found.second) parser.expect(found.second);
  do parser.reference(element, found.kind === 'typing' && parser.eat('~') ? 'conjugatedTyping' : found.kind);
  while (parser.eat(','));
  return true;
}
