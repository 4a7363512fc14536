import { body } from './bodies.ts';
import { identification, usageReference } from './declarations.ts';
import { type Element, isMetadata } from './model.ts';
import { words } from './names.ts';
import type { Parser } from './parser.ts';

const TEXT_METACLASS = new Map([
  ['doc', 'Documentation'],
  ['comment', 'Comment'],
  ['locale', 'Comment'],
  ['rep', 'TextualRepresentation'],
  ['language', 'TextualRepresentation'],
]);
const TYPED_BY = words(': by');

/** Reads documentation, a comment or a textual representation, if one starts here. */
export function annotation(parser: Parser, owner: Element): boolean {
  const metaclass = TEXT_METACLASS.get(parser.token.kind);
  if (!metaclass) return false;
  const element = parser.begin(owner, metaclass, 'other');
  // The comment is the end of the member, and the token after it carries its text.
  const isOpen = () => parser.token.comment === undefined;
  if (parser.eat('locale') || parser.eat('language')) parser.expect('STRING');
  else {
    parser.next();
    if (isOpen() && parser.eat('<')) {
      element.shortName = parser.name();
      parser.expect('>');
    }
    if (isOpen() && parser.at('NAME')) element.name = parser.name();
    if (isOpen() && parser.eat('about')) parser.references(element, 'mention');
    if (isOpen() && (parser.eat('locale') || parser.eat('language'))) parser.expect('STRING');
  }
  element.documentation = commentText(parser.token.comment ?? parser.fail('a /* comment */'));
  if (metaclass === 'Documentation') {
    owner.documentation += (owner.documentation ? '\n\n' : '') + element.documentation;
  }
  return true;
}

/** `#Meta`, any number of times. Tells whether there was one. */
export function prefixMetadata(parser: Parser, element: Element): boolean {
  const found = parser.at('#');
  while (parser.eat('#')) parser.reference(element, 'metadata');
  return found;
}

/** Reads `@` or `metadata` and what follows, if that starts here. */
export function metadataFeature(parser: Parser, element: Element): boolean {
  if (!parser.eat('@') && !parser.eat('metadata')) return false;
  element.metaclass = parser.file.language === 'sysml' ? 'MetadataUsage' : 'MetadataFeature';
  if (parser.ahead(TYPED_BY)) {
    if (parser.peek() !== 'by') identification(parser, element);
    if (parser.next().kind !== ':') parser.expect('by');
  }
  parser.reference(element, 'typing');
  if (parser.eat('about')) parser.references(element, 'mention');
  body(parser, element);
  return true;
}

/** In the body of metadata, a bare name redefines a feature instead of declaring one. */
export function metadataValue(parser: Parser, element: Element): boolean {
  const owner = element.parent;
  if (!owner || !(owner.role === 'metadataValue' || isMetadata(owner))) return false;
  const hasKeyword = parser.eat('ref') || parser.eat('feature');
  if (!parser.eat(':>>') && !parser.eat('redefines') && !hasKeyword && !parser.atReference()) return false;
  element.role = 'metadataValue';
  usageReference(parser, element, 'redefinition');
  body(parser, element);
  return true;
}

function commentText(raw: string): string {
  return raw.replace(/(?:\r\n?|\n)[ \t]*\*? ?/g, '\n').trim();
}
