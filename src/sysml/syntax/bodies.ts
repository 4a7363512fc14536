import { annotation } from './annotations.ts';
import { expression, startsResultExpression } from './expressions.ts';
import { kermlMember } from './kerml.ts';
import type { Element, Visibility } from './model.ts';
import { filterMember, importMember } from './namespaces.ts';
import { ABANDON_MEMBER, type Parser } from './parser.ts';
import { sysmlMember } from './sysml.ts';

const VISIBILITIES: readonly Visibility[] = ['public', 'private', 'protected'];
const AFTER_MEMBER = new Set([...VISIBILITIES, '}', 'END']);
const ENDS_IN_EXPRESSION = /Calculation|Constraint|Case|Concern|Function|Predicate|Expression|Invariant/;

/** `;`, or members in braces. */
export function body(parser: Parser, element: Element): void {
  if (parser.eat(';')) return;
  if (parser.at('{')) braces(parser, element);
  // A forgotten semicolon should not cost the member on the next line.
  else if (parser.startsLine()) parser.complain("';' or '{'", parser.consumedTo);
  else parser.fail("';' or '{'");
}

export function braces(parser: Parser, element: Element): void {
  parser.expect('{');
  parser.nested(() => members(parser, element));
  if (!parser.eat('}')) parser.complain("'}'");
}

/** Members up to a closing brace or the end of the file. One that cannot be read is skipped. */
export function members(parser: Parser, owner: Element): void {
  while (!parser.at('}') && !parser.at('END')) {
    const { index } = parser;
    const childCount = owner.children.length;
    try {
      member(parser, owner);
    } catch (error) {
      if (error !== ABANDON_MEMBER) throw error;
      recover(parser, owner, owner.children[childCount]);
    }
    if (parser.index === index) parser.next();
    for (const child of owner.children.slice(childCount)) child.end = parser.consumedTo;
  }
}

function member(parser: Parser, owner: Element): void {
  const visibility = VISIBILITIES.find((each) => parser.eat(each));
  // A plain comment is a member too, and can have a visibility of its own.
  if (visibility && parser.token.comment !== undefined && AFTER_MEMBER.has(parser.token.kind)) return;
  if (parser.at('import') || parser.at('expose')) importMember(parser, owner, visibility);
  else if (parser.at('filter')) filterMember(parser, owner);
  else if (annotation(parser, owner)) return;
  else if (ENDS_IN_EXPRESSION.test(owner.metaclass) && startsResultExpression(parser)) {
    expression(parser, owner);
    if (!parser.at('}')) parser.fail("'}' after the result expression");
  } else {
    const read = parser.file.language === 'sysml' ? sysmlMember : kermlMember;
    read(parser, owner, visibility ?? 'public');
  }
}

/** Skips the rest of a broken declaration, but still reads its body, whose members are probably sound. */
function recover(parser: Parser, owner: Element, broken: Element | undefined): void {
  while (!parser.at('}') && !parser.at('END') && !parser.eat(';')) {
    if (parser.at('{')) {
      braces(parser, broken ?? parser.begin(owner, 'Namespace'));
      return;
    }
    parser.next();
  }
}
