import { prefixMetadata } from './annotations.ts';
import { body } from './bodies.ts';
import { identification } from './declarations.ts';
import { expression } from './expressions.ts';
import type { Category, Element, Value, Visibility } from './model.ts';
import { words } from './names.ts';
import type { Parser } from './parser.ts';

const FROM = words('from');

/** Reads a package, an alias or a dependency, which both languages write alike, if one starts here. */
export function namespaceMember(parser: Parser, element: Element): boolean {
  if (parser.at('standard') || parser.at('library')) {
    parser.eat('standard');
    parser.expect('library');
    prefixMetadata(parser, element);
    parser.expect('package');
    declare(element, 'LibraryPackage', 'package');
    identification(parser, element);
  } else if (parser.at('package') || parser.at('namespace')) {
    declare(element, parser.next().kind === 'package' ? 'Package' : 'Namespace', 'package');
    identification(parser, element);
  } else if (parser.eat('alias')) {
    declare(element, 'Membership', 'alias');
    identification(parser, element);
    parser.expect('for');
    parser.reference(element, 'alias');
  } else if (parser.eat('dependency')) {
    declare(element, 'Dependency', 'other');
    if (parser.ahead(FROM)) {
      identification(parser, element);
      parser.expect('from');
    }
    parser.references(element, 'source');
    parser.expect('to');
    parser.references(element, 'mention');
  } else return false;
  body(parser, element);
  return true;
}

export function declare(element: Element, metaclass: string, category: Category): void {
  element.metaclass = metaclass;
  element.category = category;
}

export function importMember(parser: Parser, owner: Element, written: Visibility | undefined): void {
  const { kind, start } = parser.next();
  const isExpose = kind === 'expose';
  if (!written && !isExpose) {
    const message = "an import needs 'private' or 'public' before it; it is read as public, as it once was";
    parser.report({ severity: 'warning', offset: start, message });
  }
  const visibility = written ?? (isExpose ? 'protected' : 'public');
  const ignoresVisibility = parser.eat('all') || isExpose;
  const reference = parser.reference(owner, 'import');
  const isWildcard = eatSuffix(parser, '*');
  const isRecursive = eatSuffix(parser, '**');
  const filters: Value[] = [];
  owner.imports ??= [];
  owner.imports.push({ reference, visibility, isWildcard, isRecursive, ignoresVisibility, filters });
  while (parser.eat('[')) {
    filters.push(expression(parser, owner));
    parser.expect(']');
  }
  if (!parser.eat(';')) body(parser, parser.begin(owner, 'Import', 'other'));
}

export function filterMember(parser: Parser, owner: Element): void {
  parser.expect('filter');
  owner.filters ??= [];
  owner.filters.push(expression(parser, owner));
  parser.expect(';');
}

function eatSuffix(parser: Parser, stars: string): boolean {
  return parser.peek() === stars && parser.eat('::') && parser.eat(stars);
}
