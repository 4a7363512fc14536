import { metadataFeature, metadataValue, prefixMetadata } from './annotations.ts';
import { body } from './bodies.ts';
import { binaryEnds, connectorPart, flowDeclaration } from './connectors.ts';
import { classifierDeclaration, DIRECTIONS, featureDeclaration, identification, valuePart } from './declarations.ts';
import type { Element, ReferenceKind, Visibility } from './model.ts';
import { words } from './names.ts';
import { declare, namespaceMember } from './namespaces.ts';
import type { Parser } from './parser.ts';

const table = <T>(entries: Record<string, T>) => new Map(Object.entries(entries));

const CLASSIFIERS = table({
  assoc: 'Association',
  behavior: 'Behavior',
  class: 'Class',
  classifier: 'Classifier',
  datatype: 'DataType',
  function: 'Function',
  interaction: 'Interaction',
  metaclass: 'Metaclass',
  predicate: 'Predicate',
  struct: 'Structure',
  type: 'Type',
});

const FEATURES = table({ feature: 'Feature', step: 'Step', expr: 'Expression', bool: 'BooleanExpression' });

/** Relationships that are declared on their own: `KEYWORD source OPERATOR target`. */
const RELATIONSHIPS = table<{ metaclass: string; operators: string[]; kind: ReferenceKind }>({
  subtype: { metaclass: 'Specialization', operators: [':>', 'specializes'], kind: 'specialization' },
  subclassifier: { metaclass: 'Subclassification', operators: [':>', 'specializes'], kind: 'specialization' },
  typing: { metaclass: 'FeatureTyping', operators: [':', 'typed'], kind: 'typing' },
  subset: { metaclass: 'Subsetting', operators: [':>', 'subsets'], kind: 'subsetting' },
  redefinition: { metaclass: 'Redefinition', operators: [':>>', 'redefines'], kind: 'redefinition' },
  conjugate: { metaclass: 'Conjugation', operators: ['~', 'conjugates'], kind: 'conjugation' },
  disjoint: { metaclass: 'Disjoining', operators: ['from'], kind: 'mention' },
  inverse: { metaclass: 'FeatureInverting', operators: ['of'], kind: 'mention' },
  featuring: { metaclass: 'TypeFeaturing', operators: ['by'], kind: 'mention' },
});

const NAMES_RELATIONSHIP = words('specialization conjugation disjoining inverting');
const MODIFIERS = words('derived abstract composite portion var const member');
const AFTER_CROSS_FEATURE = new Set([...FEATURES.keys(), ...words('inv connector binding succession flow #')]);
const CONNECTOR_CLAUSES = words('from to');
const BINDING_CLAUSES = words('of =');
const SUCCESSION_CLAUSES = words('first then');
const OF = words('of');

export function kermlMember(parser: Parser, owner: Element, visibility: Visibility): void {
  const element = parser.begin(owner, 'Feature');
  element.visibility = visibility;
  if (metadataValue(parser, element)) return;
  const start = parser.index;
  prefixes(parser, element);
  if (namespaceMember(parser, element) || metadataFeature(parser, element)) return;
  if (!classifier(parser, element) && !relationship(parser, element) && !connector(parser, element)) {
    feature(parser, element);
    if (parser.index === start) parser.fail('a declaration');
  }
  body(parser, element);
}

function prefixes(parser: Parser, element: Element): void {
  if (parser.eat('return')) element.role = 'return';
  modifiers(parser, element);
  if (parser.eat('end')) {
    element.isEnd = true;
    if (!AFTER_CROSS_FEATURE.has(parser.token.kind) && parser.ahead(AFTER_CROSS_FEATURE)) {
      parser.shorthand(element, { metaclass: 'Feature', role: 'cross' }, (cross) => {
        modifiers(parser, cross);
        featureDeclaration(parser, cross);
      });
    }
  }
  prefixMetadata(parser, element);
}

function modifiers(parser: Parser, element: Element): void {
  while (DIRECTIONS.has(parser.token.kind) || MODIFIERS.has(parser.token.kind)) {
    if (DIRECTIONS.has(parser.next().kind)) element.isParameter = true;
  }
}

function classifier(parser: Parser, element: Element): boolean {
  const metaclass = CLASSIFIERS.get(parser.token.kind);
  if (!metaclass) return false;
  const isStructure = parser.next().kind === 'assoc' && parser.eat('struct');
  declare(element, isStructure ? 'AssociationStructure' : metaclass, 'classifier');
  classifierDeclaration(parser, element);
  return true;
}

function relationship(parser: Parser, element: Element): boolean {
  const isNamed = NAMES_RELATIONSHIP.has(parser.token.kind);
  if (isNamed) {
    parser.next();
    identification(parser, element);
  }
  const found = RELATIONSHIPS.get(parser.token.kind);
  if (!found) return isNamed && parser.fail("a relationship such as 'subtype'");
  declare(element, found.metaclass, 'other');
  if (parser.next().kind === 'featuring' && parser.ahead(OF)) {
    identification(parser, element);
    parser.expect('of');
  }
  parser.reference(element, 'source');
  if (!found.operators.includes(parser.token.kind)) parser.fail(`'${found.operators.join("' or '")}'`);
  if (parser.next().kind === 'typed') parser.expect('by');
  parser.reference(element, found.kind);
  return true;
}

function connector(parser: Parser, element: Element): boolean {
  if (parser.eat('connector')) {
    element.metaclass = 'Connector';
    if (opensEnds(parser, element, CONNECTOR_CLAUSES, 'from') || parser.at('(')) connectorPart(parser, element);
    else valuePart(parser, element);
  } else if (parser.eat('binding')) {
    element.metaclass = 'BindingConnector';
    if (opensEnds(parser, element, BINDING_CLAUSES, 'of')) binaryEnds(parser, element, '=');
  } else if (parser.at('flow') || (parser.at('succession') && parser.peek() === 'flow')) {
    element.metaclass = parser.eat('succession') ? 'SuccessionFlow' : 'Flow';
    parser.next();
    flowDeclaration(parser, element);
  } else if (parser.eat('succession')) {
    element.metaclass = 'Succession';
    if (opensEnds(parser, element, SUCCESSION_CLAUSES, 'first')) binaryEnds(parser, element, 'then');
  } else return false;
  return true;
}

/** Reads up to a connector's first end, and tells whether it has one. Without `opener`, no declaration comes first. */
function opensEnds(parser: Parser, element: Element, clauses: ReadonlySet<string>, opener: string): boolean {
  const clause = parser.ahead(clauses);
  parser.eat('all');
  if (clause !== undefined && clause !== opener) return true;
  featureDeclaration(parser, element);
  return parser.eat(opener);
}

function feature(parser: Parser, element: Element): void {
  const metaclass = FEATURES.get(parser.token.kind);
  if (metaclass) {
    parser.next();
    element.metaclass = metaclass;
  } else if (parser.eat('inv')) {
    element.metaclass = 'Invariant';
    if (!parser.eat('true')) parser.eat('false');
  } else if (parser.eat('multiplicity')) {
    element.metaclass = parser.ahead(words('[')) ? 'MultiplicityRange' : 'Multiplicity';
  }
  featureDeclaration(parser, element);
  valuePart(parser, element);
}
