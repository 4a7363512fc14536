import { acceptParameters, subaction } from './actions.ts';
import { body, braces } from './bodies.ts';
import { atNamedEnd, binaryEnds, connectorEnd } from './connectors.ts';
import { featureDeclaration, multiplicity } from './declarations.ts';
import { expression } from './expressions.ts';
import { type Element, isConnector, type Reference, referenceOf } from './model.ts';
import { words } from './names.ts';
import type { Parser } from './parser.ts';

const AFTER_FIRST = words('if then');
const FIRST = words('first');
const MAX_LOOKBEHIND = 20;

/** What follows `transition`. */
export function transitionUsage(parser: Parser, element: Element): void {
  if (parser.ahead(FIRST)) {
    featureDeclaration(parser, element);
    parser.expect('first');
  }
  if (parser.atReference()) parser.reference(element, 'end');
  transitionRest(parser, element);
}

/** A transition after its source. Where none was written, the source is the member before. */
export function transitionRest(parser: Parser, element: Element): void {
  element.metaclass = 'TransitionUsage';
  if (!referenceOf(element, 'end')) implySource(element);
  if (!parser.eat('else')) {
    if (parser.eat('accept')) trigger(parser, element);
    if (parser.eat('if')) expression(parser, element);
    if (parser.eat('do')) effect(parser, element);
    parser.expect('then');
  }
  multiplicity(parser, element);
  targetEnd(parser, element);
}

/** From `first` on: a succession, a guarded one, or only the node that an action starts with. */
export function succession(parser: Parser, element: Element): void {
  parser.expect('first');
  const next = parser.ahead(AFTER_FIRST);
  if (next === 'if') {
    parser.reference(element, 'end');
    transitionRest(parser, element);
    return;
  }
  if (next === 'then') {
    element.metaclass = 'SuccessionAsUsage';
    binaryEnds(parser, element, 'then');
  } else {
    element.metaclass = 'Membership';
    element.category = 'other';
    parser.reference(element, 'end');
  }
  body(parser, element);
}

/**
 * Reads `then` and makes the succession from the member before. Returns it if it leads to a member that is declared
 * next, for the caller to complete with `imply`; `then name;` is read to its end.
 */
export function thenSuccession(parser: Parser, owner: Element): Element | undefined {
  const element = parser.begin(owner, 'SuccessionAsUsage');
  implySource(element);
  multiplicity(parser, element);
  parser.expect('then');
  multiplicity(parser, element);
  if (!parser.atReference()) return element;
  targetEnd(parser, element);
  return undefined;
}

/** Adds a reference that no name spells. Unless `known` says otherwise, it is an end. */
export function imply(owner: Element, known: Partial<Reference>): void {
  owner.references.push({ kind: 'end', segments: [], base: undefined, target: undefined, ...known, owner });
}

/** What follows `then` or `else`. The end is an element of its own only where it has a name. */
function targetEnd(parser: Parser, element: Element): void {
  if (atNamedEnd(parser)) connectorEnd(parser, element);
  else parser.reference(element, 'end');
  body(parser, element);
}

/** A transition offers what it accepts as a feature of its own, which one declaration names along with the payload. */
function trigger(parser: Parser, transition: Element): void {
  const accepter = parser.shorthand(transition, { metaclass: 'AcceptActionUsage' }, (each) =>
    acceptParameters(parser, each),
  );
  accepter.role = 'accepter';
  const [accepted] = accepter.children;
  if (!accepted?.name) return;
  const start = referenceOf(transition, 'end')?.segments[0]?.start ?? transition.start;
  const { name } = accepted;
  const offered = parser.shorthand(transition, { metaclass: 'ReferenceUsage', role: 'accepted', name, start });
  imply(offered, { kind: 'chaining', target: accepted });
}

function effect(parser: Parser, transition: Element): void {
  parser.shorthand(transition, { metaclass: 'ActionUsage', role: 'effect' }, (action) => {
    subaction(parser, action);
    if (parser.at('{')) braces(parser, action);
  });
}

/** The source that is left out is the step before, or that of the transition before. */
function implySource(element: Element): void {
  const siblings = element.parent?.children ?? [];
  const shared = siblings.at(-2)?.references[0];
  const step = siblings.slice(-MAX_LOOKBEHIND, -1).findLast(isStep);
  // `first start;` is no step itself, but names one.
  const named = step?.metaclass === 'Membership' ? step.references[0] : undefined;
  if (shared?.kind === 'end' && shared.segments.length === 0) imply(element, shared);
  else if (named) imply(element, { base: { kind: 'element', reference: named } });
  else if (step) imply(element, { target: step });
}

function isStep(element: Element): boolean {
  if (element.metaclass === 'Membership') return element.category === 'other';
  return (
    element.category === 'feature' && !element.isParameter && (!isConnector(element) || element.role === 'message')
  );
}
