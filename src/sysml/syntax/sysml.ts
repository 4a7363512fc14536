import { actionUsage, subaction } from './actions.ts';
import { metadataFeature, metadataValue, prefixMetadata } from './annotations.ts';
import { body } from './bodies.ts';
import { binaryEnds, connectorPart, flowDeclaration } from './connectors.ts';
import {
  classifierDeclaration,
  continuesDeclaration,
  DIRECTIONS,
  featureDeclaration,
  usageDeclaration,
  usageReference,
} from './declarations.ts';
import { KINDS } from './kinds.ts';
import type { Element, Role, Visibility } from './model.ts';
import { words } from './names.ts';
import { declare, namespaceMember } from './namespaces.ts';
import type { Parser } from './parser.ts';
import { imply, succession, thenSuccession, transitionRest, transitionUsage } from './transitions.ts';

const STEMS = new Map(Object.entries(KINDS).map(([keyword, [stem]]) => [keyword, stem]));

/** Usages that refer to another (`perform a.b`) unless `declaredBy` follows (`perform action a`). */
const REFERRING = new Map<string, { metaclass: string; declaredBy: string; role?: Role }>([
  ['perform', { metaclass: 'PerformActionUsage', declaredBy: 'action' }],
  ['exhibit', { metaclass: 'ExhibitStateUsage', declaredBy: 'state' }],
  ['include', { metaclass: 'IncludeUseCaseUsage', declaredBy: 'use' }],
  ['event', { metaclass: 'EventOccurrenceUsage', declaredBy: 'occurrence' }],
  ['assert', { metaclass: 'AssertConstraintUsage', declaredBy: 'constraint' }],
  ['satisfy', { metaclass: 'SatisfyRequirementUsage', declaredBy: 'requirement' }],
  ['require', { metaclass: 'ConstraintUsage', declaredBy: 'constraint', role: 'require' }],
  ['assume', { metaclass: 'ConstraintUsage', declaredBy: 'constraint', role: 'require' }],
  ['frame', { metaclass: 'ConcernUsage', declaredBy: 'concern', role: 'require' }],
  ['verify', { metaclass: 'RequirementUsage', declaredBy: 'requirement', role: 'verify' }],
  ['render', { metaclass: 'RenderingUsage', declaredBy: 'rendering', role: 'render' }],
]);

/** Usages that are a keyword and a plain declaration. */
const PLAIN = new Map<string, { metaclass: string; role?: Role; isParameter?: boolean }>([
  ['subject', { metaclass: 'ReferenceUsage', role: 'subject', isParameter: true }],
  ['actor', { metaclass: 'PartUsage', isParameter: true }],
  ['stakeholder', { metaclass: 'PartUsage', isParameter: true }],
  ['objective', { metaclass: 'RequirementUsage', role: 'objective' }],
  ['merge', { metaclass: 'MergeNode' }],
  ['decide', { metaclass: 'DecisionNode' }],
  ['join', { metaclass: 'JoinNode' }],
  ['fork', { metaclass: 'ForkNode' }],
]);

const SUBACTIONS: readonly Role[] = ['entry', 'do', 'exit'];
const MODIFIERS = words('derived abstract variation constant ref');
const OCCURRENCE_MODIFIERS = words('individual snapshot timeslice');
const ACTION_NODES = words('action accept send assign terminate if while loop for');
const AFTER_CROSS_FEATURE = new Set([...STEMS.keys(), ...REFERRING.keys(), 'ref', '#', ...OCCURRENCE_MODIFIERS]);
const AFTER_GUARD = words('then do');
const INTERFACE_CLAUSES = words('connect to');

export function sysmlMember(parser: Parser, owner: Element, visibility: Visibility): void {
  let arriving: Element | undefined;
  if (parser.at('then') || (parser.at('[') && parser.peek(parser.past(0)) === 'then')) {
    arriving = thenSuccession(parser, owner);
    if (!arriving) return;
  }
  const element = parser.begin(owner, 'ReferenceUsage');
  if (arriving) imply(arriving, { target: element });
  element.visibility = parser.eat('private') ? 'private' : parser.eat('protected') ? 'protected' : visibility;
  parser.eat('public');
  if (metadataValue(parser, element)) return;
  const start = parser.index;
  prefixes(parser, element, owner);
  if (namespaceMember(parser, element) || definition(parser, element)) return;
  if (metadataFeature(parser, element) || behavior(parser, element, owner)) return;
  if (!connector(parser, element) && !keywordUsage(parser, element)) {
    const { kind } = parser.token;
    const declares = kind === 'NAME' || kind === '<' || kind === '[' || continuesDeclaration(kind);
    if (parser.index === start && !declares) parser.fail('a declaration');
    const isVariantReference = element.role === 'variant' && parser.index === start + 1;
    if (isVariantReference) usageReference(parser, element);
    else usageDeclaration(parser, element);
  }
  if (/State/.test(element.metaclass)) parser.eat('parallel');
  body(parser, element);
}

/** Reads what comes before the keyword, and sets the metaclass that the usage has if no keyword follows. */
function prefixes(parser: Parser, element: Element, owner: Element): void {
  if (parser.eat('variant')) element.role = 'variant';
  else if (parser.eat('return')) element.role = 'return';
  let isReference = false;
  for (;;) {
    const { kind } = parser.token;
    if (prefixMetadata(parser, element)) {
      if (!isReference && element.metaclass === 'ReferenceUsage') element.metaclass = 'Usage';
    } else if (!element.isEnd && parser.eat('end')) endPrefix(parser, element, owner);
    else if (DIRECTIONS.has(kind) || MODIFIERS.has(kind) || OCCURRENCE_MODIFIERS.has(kind)) {
      parser.next();
      isReference ||= kind === 'ref' && !parser.at('#');
      if (kind === 'ref') element.metaclass = 'ReferenceUsage';
      if (DIRECTIONS.has(kind)) element.isParameter = true;
      if (OCCURRENCE_MODIFIERS.has(kind)) element.metaclass = 'OccurrenceUsage';
    } else break;
  }
  if (owner.metaclass === 'EnumerationDefinition') element.metaclass = 'EnumerationUsage';
}

function endPrefix(parser: Parser, element: Element, owner: Element): void {
  element.isEnd = true;
  if (owner.metaclass.startsWith('Interface')) element.metaclass = 'PortUsage';
  const startsWithKeyword = AFTER_CROSS_FEATURE.has(parser.token.kind);
  const startsWithMultiplicity = parser.at('[') && parser.peek(parser.past(0)) === 'NAME';
  if (startsWithKeyword || !(parser.ahead(AFTER_CROSS_FEATURE) || startsWithMultiplicity)) return;
  parser.shorthand(element, { metaclass: 'ReferenceUsage', role: 'cross' }, (cross) => {
    while (DIRECTIONS.has(parser.token.kind) || MODIFIERS.has(parser.token.kind)) parser.next();
    featureDeclaration(parser, cross);
  });
}

function definition(parser: Parser, element: Element): boolean {
  const kind = STEMS.get(parser.token.kind);
  if (parser.peek(kind === undefined ? 0 : kind === 'UseCase' ? 2 : 1) !== 'def') return false;
  if (kind) eatKeyword(parser, parser.token.kind);
  else if (element.metaclass === 'ReferenceUsage') parser.fail("a kind such as 'part' before 'def'");
  parser.next();
  declare(element, kind ? `${kind}Definition` : element.metaclass.replace('Usage', 'Definition'), 'classifier');
  classifierDeclaration(parser, element);
  if (kind === 'Port') {
    parser.shorthand(element, { metaclass: 'ConjugatedPortDefinition', category: 'classifier', start: element.start });
  }
  if (kind === 'State') parser.eat('parallel');
  body(parser, element);
  return true;
}

/** Actions, the parts of a state, and what orders them. Each of these reads its own body. */
function behavior(parser: Parser, element: Element, owner: Element): boolean {
  const { kind } = parser.token;
  const role = SUBACTIONS.find((each) => parser.eat(each));
  const isGuard = kind === 'if' && (/State/.test(owner.metaclass) || parser.ahead(AFTER_GUARD) !== undefined);
  if (role) {
    element.role = role;
    subaction(parser, element);
    body(parser, element);
  } else if (parser.eat('transition')) transitionUsage(parser, element);
  else if (isGuard || kind === 'else' || (kind === 'accept' && /State/.test(owner.metaclass))) {
    transitionRest(parser, element);
  } else if (ACTION_NODES.has(kind)) actionUsage(parser, element);
  else if (kind === 'first') succession(parser, element);
  else if (kind === 'succession' && parser.peek() !== 'flow') {
    parser.next();
    element.metaclass = 'SuccessionAsUsage';
    featureDeclaration(parser, element);
    if (parser.at('first')) succession(parser, element);
    else body(parser, element);
  } else return false;
  return true;
}

function connector(parser: Parser, element: Element): boolean {
  const { kind } = parser.token;
  if (kind === 'connection' || kind === 'connect') {
    element.metaclass = 'ConnectionUsage';
    if (parser.eat('connection')) usageDeclaration(parser, element);
    if (parser.eat('connect')) connectorPart(parser, element);
  } else if (kind === 'allocation' || kind === 'allocate') {
    element.metaclass = 'AllocationUsage';
    if (parser.eat('allocation')) usageDeclaration(parser, element);
    if (parser.eat('allocate')) connectorPart(parser, element);
  } else if (parser.eat('interface')) {
    element.metaclass = 'InterfaceUsage';
    const startsWithEnds = parser.at('(') || parser.ahead(INTERFACE_CLAUSES) === 'to';
    if (!startsWithEnds) usageDeclaration(parser, element);
    if (startsWithEnds || parser.eat('connect')) connectorPart(parser, element);
  } else if (kind === 'binding' || kind === 'bind') {
    element.metaclass = 'BindingConnectorAsUsage';
    if (parser.eat('binding')) featureDeclaration(parser, element);
    if (parser.eat('bind')) binaryEnds(parser, element, '=');
  } else if (kind === 'flow' || kind === 'message' || kind === 'succession') {
    element.metaclass = parser.eat('succession') ? 'SuccessionFlowUsage' : 'FlowUsage';
    if (parser.next().kind === 'message') element.role = 'message';
    flowDeclaration(parser, element);
  } else return false;
  return true;
}

function keywordUsage(parser: Parser, element: Element): boolean {
  if (parser.at('assert') && (parser.peek() === 'satisfy' || parser.peek(2) === 'satisfy')) parser.next();
  element.isNegated = parser.peek() === 'satisfy' && parser.eat('not');
  const { kind } = parser.token;
  const [referring, plain, stem] = [REFERRING.get(kind), PLAIN.get(kind), STEMS.get(kind)];
  const metaclass = referring?.metaclass ?? plain?.metaclass ?? (stem && `${stem}Usage`);
  if (!metaclass) return false;
  eatKeyword(parser, kind);
  element.metaclass = metaclass;
  element.role = referring?.role ?? plain?.role ?? element.role;
  element.isParameter ||= plain?.isParameter === true;
  if (kind === 'assert') parser.eat('not');
  const isExtended = !stem && prefixMetadata(parser, element);
  if (referring && !eatKeyword(parser, referring.declaredBy) && !isExtended) usageReference(parser, element);
  else usageDeclaration(parser, element);
  if (kind === 'satisfy' && parser.eat('by')) parser.reference(element, 'satisfier');
  return true;
}

function eatKeyword(parser: Parser, keyword: string): boolean {
  if (!parser.eat(keyword)) return false;
  if (keyword === 'use') parser.expect('case');
  return true;
}
