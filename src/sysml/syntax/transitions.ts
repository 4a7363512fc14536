import { acceptParameters, subaction } from './actions.ts';
import { body, braces } from './bodies.ts';
import { connectorEnd } from './connectors.ts';
import { featureDeclaration, multiplicity } from './declarations.ts';
import { expression } from './expressions.ts';
import { type Element, isConnector, type Reference, referenceOf } from './model.ts';
import { words } from './names.ts';
import type { Parser } from './parser.ts';

const AFTER_FIRST = words('if then');
const FIRST = words('first');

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
  if (!referenceOf(element, 'end')) implyEnd(element, previousStep(element));
  if (!parser.eat('else')) {
    if (parser.eat('accept')) trigger(parser, element);
    if (parser.eat('if')) expression(parser, element);
    if (parser.eat('do')) parser.shorthand(element, 'ActionUsage', (action) => effect(parser, action));
    parser.expect('then');
  }
  multiplicity(parser, element);
  parser.reference(element, 'end');
  body(parser, element);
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
    connectorEnd(parser, element);
    parser.expect('then');
    connectorEnd(parser, element);
  } else {
    element.metaclass = 'Membership';
    element.category = 'other';
    parser.reference(element, 'end');
  }
  body(parser, element);
}

/**
 * Reads `then` and makes the succession from the member before. Returns it if it leads to a member that is declared
 * next, for the caller to complete with `implyEnd`; `then name;` is read to its end.
 */
export function thenSuccession(parser: Parser, owner: Element): Element | undefined {
  const element = parser.begin(owner, 'SuccessionAsUsage');
  implyEnd(element, previousStep(element));
  multiplicity(parser, element);
  parser.expect('then');
  multiplicity(parser, element);
  if (!parser.atReference()) return element;
  parser.reference(element, 'end');
  body(parser, element);
  return undefined;
}

export function implyEnd(owner: Element, target: Element | undefined): void {
  if (target) owner.references.push(impliedReference(owner, target));
}

/** A transition offers what it accepts as a feature of its own, which one declaration names along with the payload. */
function trigger(parser: Parser, transition: Element): void {
  const accepter = parser.shorthand(transition, 'AcceptActionUsage', (action) => acceptParameters(parser, action));
  accepter.role = 'accepter';
  const [accepted] = accepter.children;
  if (!accepted?.name) return;
  parser.shorthand(transition, 'ReferenceUsage', (offered) => {
    offered.role = 'accepted';
    offered.start = transition.start;
    offered.name = accepted.name;
    offered.references.push({ ...impliedReference(offered, accepted), kind: 'chaining' });
  });
}

function impliedReference(owner: Element, target: Element): Reference {
  return { kind: 'end', owner, segments: [], isGlobal: false, base: undefined, target };
}

function effect(parser: Parser, action: Element): void {
  action.role = 'effect';
  subaction(parser, action);
  if (parser.at('{')) braces(parser, action);
}

/** The search is short, since a long run of transitions would otherwise cost its square. */
function previousStep(element: Element): Element | undefined {
  const siblings = element.parent?.children ?? [];
  const previous = siblings[siblings.length - 2];
  const implied = previous?.references[0];
  if (previous && implied?.segments.length === 0) return implied.target;
  return siblings.slice(-20, -1).findLast((each) => isStep(each));
}

function isStep(element: Element): boolean {
  if (element.metaclass === 'Membership') return element.category === 'other';
  return (
    element.category === 'feature' && !element.isParameter && (!isConnector(element) || element.role === 'message')
  );
}
