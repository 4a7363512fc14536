import { continuesDeclaration, multiplicity, usageDeclaration } from './declarations.ts';
import type { Element, Reference } from './model.ts';
import { words } from './names.ts';
import type { Parser } from './parser.ts';

const FLOW_CLAUSES = words('of from to');
const TRIGGERS = words('at after when');

/** `a to b`, or `(a, b, c)`. */
export function connectorPart(parser: Parser, connector: Element): void {
  if (!parser.eat('(')) {
    binaryEnds(parser, connector, 'to');
    return;
  }
  do connectorEnd(parser, connector);
  while (parser.eat(','));
  parser.expect(')');
}

export function binaryEnds(parser: Parser, connector: Element, separator: string): void {
  connectorEnd(parser, connector);
  parser.expect(separator);
  connectorEnd(parser, connector);
}

export function connectorEnd(parser: Parser, connector: Element): void {
  const metaclass = connector.metaclass === 'InterfaceUsage' ? 'PortUsage' : plainFeature(parser);
  parser.shorthand(connector, { metaclass, isEnd: true }, (end) => {
    multiplicity(parser, end);
    if (atNamedEnd(parser)) {
      end.name = parser.name();
      parser.next();
    }
    parser.reference(end, 'reference');
    // Where models written before the cross multiplicity put it.
    multiplicity(parser, end);
  });
}

/** `name ::> target` */
export function atNamedEnd(parser: Parser): boolean {
  return parser.peek() === '::>' || parser.peek() === 'references';
}

/** What follows `flow` or `message`. */
export function flowDeclaration(parser: Parser, flow: Element): void {
  if (parser.ahead(FLOW_CLAUSES) === 'to') parser.eat('all');
  else {
    usageDeclaration(parser, flow);
    if (parser.eat('of')) payload(parser, flow, 'PayloadFeature');
    if (!parser.eat('from')) return;
  }
  const readEnd = flow.role === 'message' ? messageEvent : flowEnd;
  readEnd(parser, flow);
  parser.expect('to');
  readEnd(parser, flow);
}

/** What flows or is accepted: a declaration, or only its type. */
export function payload(parser: Parser, owner: Element, metaclass: string): Element {
  return parser.shorthand(owner, { metaclass, role: 'payload' }, (element) => {
    const afterName = parser.at('NAME') ? 1 : 0;
    const next = parser.peek(parser.peek(afterName) === '[' ? parser.past(afterName) : afterName);
    if (parser.at('<') || continuesDeclaration(next) || TRIGGERS.has(next)) usageDeclaration(parser, element);
    else if (!multiplicity(parser, element) || parser.atReference()) {
      parser.reference(element, 'typing');
      multiplicity(parser, element);
    }
  });
}

function messageEvent(parser: Parser, message: Element): void {
  parser.shorthand(message, { metaclass: 'EventOccurrenceUsage', isParameter: true }, (event) => {
    parser.reference(event, 'reference');
  });
}

/** In `a.b.c`, the end refers to `a.b` and has a feature that redefines `c`. */
function flowEnd(parser: Parser, flow: Element): void {
  parser.shorthand(flow, { metaclass: 'FlowEnd', isEnd: true }, (end) => {
    parser.shorthand(end, { metaclass: plainFeature(parser), role: 'flowFeature' }, (feature) => {
      const last = parser.reference(feature, 'redefinition');
      const split = last.segments.findLastIndex((segment) => segment.followsDot);
      if (split === -1) return;
      const reference: Reference = { ...last, kind: 'reference', owner: end, segments: last.segments.splice(0, split) };
      end.references.push(reference);
      last.base = { kind: 'element', reference };
    });
  });
}

function plainFeature(parser: Parser): string {
  return parser.file.language === 'sysml' ? 'ReferenceUsage' : 'Feature';
}
