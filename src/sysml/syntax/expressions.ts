import { braces } from './bodies.ts';
import { continuesDeclaration } from './declarations.ts';
import type { Element, Reference, Value } from './model.ts';
import { words } from './names.ts';
import type { Parser } from './parser.ts';

const UNKNOWN: Value = { kind: 'unknown' };

/** From the loosest to the tightest. */
const PRECEDENCE = new Map(
  ['??', 'implies', '| or', 'xor', '& and', '== != === !==', 'istype hastype @ @@ as meta', '< > <= >=', '..']
    .concat('+ -', '* / %', '^ **')
    .flatMap((operators, level) => operators.split(' ').map((operator): [string, number] => [operator, level])),
);
const TAKES_TYPE = words('istype hastype @ @@ as meta');
const CONNECTIVES: Record<string, 'and' | 'or'> = { and: 'and', '&': 'and', or: 'or', '|': 'or' };
const UNARY = words('+ - ~ not');
const LITERALS = words('NUMBER STRING true false null *');
const ONLY_EXPRESSIONS = words('NUMBER STRING true false null * ( { + - $ all istype hastype as @@');
const AFTER_CONDITION = words('? then else if ; } END');
const ENDS_METADATA = words('; { about');

/** Reads an expression and records its names on `owner`, in whose scope they are. */
export function expression(parser: Parser, owner: Element): Value {
  return parser.nested(() => {
    let firstBranch: Value | undefined;
    // A loop, so that a long ladder of `else if` does not count as nesting.
    while (parser.eat('if')) {
      expression(parser, owner);
      parser.expect('?');
      const branch = expression(parser, owner);
      firstBranch ??= branch;
      parser.expect('else');
    }
    const last = binary(parser, owner, 0);
    return firstBranch ?? last;
  });
}

/** Tells the expression that may end a calculation's body from a member, which can start with the same token. */
export function startsResultExpression(parser: Parser): boolean {
  const { kind } = parser.token;
  if (kind === 'NAME') {
    const after = parser.peek(parser.peek() === '[' ? parser.past(1) : 1);
    return !(after === ';' || after === '{' || continuesDeclaration(after));
  }
  if (kind === 'if') return isConditionalExpression(parser);
  if (kind === 'not') return parser.peek() !== 'satisfy';
  if (kind === '@' || kind === '~') return !parser.ahead(ENDS_METADATA);
  return ONLY_EXPRESSIONS.has(kind);
}

function isConditionalExpression(parser: Parser): boolean {
  for (let distance = 1; ; distance = parser.past(distance)) {
    const kind = parser.peek(distance);
    if (AFTER_CONDITION.has(kind)) return kind === '?';
  }
}

function binary(parser: Parser, owner: Element, lowest: number): Value {
  let left = unary(parser, owner);
  for (;;) {
    const level = PRECEDENCE.get(parser.token.kind);
    if (level === undefined || level < lowest) return left;
    const operator = parser.next().kind;
    left = TAKES_TYPE.has(operator)
      ? classification(operator, left, parser.reference(owner, 'expression'))
      : logical(operator, left, binary(parser, owner, level + 1));
  }
}

function classification(operator: string, subject: Value, reference: Reference): Value {
  if (operator === 'as') return { kind: 'element', reference };
  if (operator === 'meta') return { kind: 'meta', reference, subject };
  return operator.startsWith('@') && subject === UNKNOWN ? { kind: 'test', reference } : UNKNOWN;
}

function logical(operator: string, left: Value, right: Value): Value {
  if (operator === '??') return left;
  const kind = CONNECTIVES[operator];
  if (!kind) return UNKNOWN;
  if (left.kind !== kind) return { kind, operands: [left, right] };
  left.operands.push(right);
  return left;
}

function unary(parser: Parser, owner: Element): Value {
  if (parser.at('if')) return expression(parser, owner);
  if (parser.eat('all')) return { kind: 'element', reference: parser.reference(owner, 'expression') };
  // In a filter, the left side of a type test is left out.
  if (TAKES_TYPE.has(parser.token.kind)) {
    return classification(parser.next().kind, UNKNOWN, parser.reference(owner, 'expression'));
  }
  if (!UNARY.has(parser.token.kind)) return primary(parser, owner);
  const operator = parser.next().kind;
  const operand = parser.nested(() => unary(parser, owner));
  return operator === 'not' ? { kind: 'not', operands: [operand] } : UNKNOWN;
}

function primary(parser: Parser, owner: Element): Value {
  let value = base(parser, owner);
  for (;;) {
    if (parser.at('#') && parser.peek() === '(') {
      parser.next();
      sequence(parser, owner, '(', ')');
    } else if (parser.at('[')) sequence(parser, owner, '[', ']');
    else if (parser.eat('.?')) expressionBody(parser, owner);
    else if (parser.eat('->')) value = operation(parser, owner);
    else if (!parser.eat('.')) return value;
    else if (parser.at('{')) value = expressionBody(parser, owner);
    else if (parser.eat('metadata')) value = UNKNOWN;
    else value = nameOrCall(parser, owner, value);
  }
}

function base(parser: Parser, owner: Element): Value {
  if (parser.atWord('new') && (parser.peek() === 'NAME' || parser.peek() === '$')) {
    parser.next();
    const reference = parser.reference(owner, 'expression');
    argumentList(parser, reference);
    return { kind: 'element', reference };
  }
  if (parser.atReference()) return nameOrCall(parser, owner, undefined);
  if (parser.at('(')) return sequence(parser, owner, '(', ')');
  if (parser.at('{')) return expressionBody(parser, owner);
  if (!LITERALS.has(parser.token.kind)) parser.fail('an expression');
  parser.next();
  return UNKNOWN;
}

function nameOrCall(parser: Parser, owner: Element, memberOf: Value | undefined): Value {
  const reference = parser.reference(owner, 'expression');
  reference.base = memberOf;
  if (!parser.at('(')) return { kind: 'element', reference };
  argumentList(parser, reference);
  return { kind: 'call', reference };
}

/** What follows `->`. */
function operation(parser: Parser, owner: Element): Value {
  const reference = parser.reference(owner, 'expression');
  if (parser.at('{')) expressionBody(parser, owner);
  else if (parser.at('(')) argumentList(parser, reference);
  else parser.reference(owner, 'expression');
  return { kind: 'call', reference };
}

function argumentList(parser: Parser, callee: Reference): void {
  parser.expect('(');
  if (parser.eat(')')) return;
  do {
    let distance = parser.at('$') ? 2 : 0;
    while (parser.peek(distance) === 'NAME' && parser.peek(distance + 1) === '::') distance += 2;
    if (parser.peek(distance) === 'NAME' && parser.peek(distance + 1) === '=') {
      const parameter = parser.reference(callee.owner, 'expression');
      if (distance === 0) parameter.base = { kind: 'element', reference: callee };
      parser.next();
    }
    expression(parser, callee.owner);
  } while (parser.eat(','));
  parser.expect(')');
}

function sequence(parser: Parser, owner: Element, open: string, close: string): Value {
  parser.expect(open);
  let first: Value | undefined;
  while (!parser.at(close)) {
    const item = expression(parser, owner);
    first ??= item;
    if (!parser.eat(',')) break;
  }
  parser.expect(close);
  return first ?? UNKNOWN;
}

function expressionBody(parser: Parser, owner: Element): Value {
  parser.shorthand(owner, { metaclass: 'Expression', role: 'expressionBody' }, (element) => braces(parser, element));
  return UNKNOWN;
}
