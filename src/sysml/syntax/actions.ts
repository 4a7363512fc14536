import { body, braces } from './bodies.ts';
import { payload } from './connectors.ts';
import { featureDeclaration, usageDeclaration, usageReference } from './declarations.ts';
import { expression } from './expressions.ts';
import type { Element } from './model.ts';
import type { Parser } from './parser.ts';

/** An action usage from its optional `action` keyword on, with any of the nodes that it can turn out to be. */
export function actionUsage(parser: Parser, element: Element): void {
  actionHead(parser, element);
  if (parser.eat('if')) ifNode(parser, element);
  else if (parser.at('while') || parser.at('loop')) whileNode(parser, element);
  else if (parser.eat('for')) forNode(parser, element);
  else {
    simpleNode(parser, element);
    body(parser, element);
  }
}

/** The action after `entry`, `do` or `exit`, up to its body. */
export function subaction(parser: Parser, element: Element): void {
  const performs = parser.at('action') || parser.atReference();
  if (parser.atReference()) usageReference(parser, element);
  actionHead(parser, element);
  if (performs) element.metaclass = 'PerformActionUsage';
  simpleNode(parser, element);
}

/** What follows `accept`. */
export function acceptParameters(parser: Parser, element: Element): void {
  element.metaclass = 'AcceptActionUsage';
  payload(parser, element, 'ReferenceUsage').isParameter = true;
  if (parser.eat('at') || parser.eat('after') || parser.eat('when')) expression(parser, element);
  if (parser.eat('via')) argument(parser, element);
}

function actionHead(parser: Parser, element: Element): void {
  element.metaclass = 'ActionUsage';
  if (parser.eat('action')) usageDeclaration(parser, element);
}

function simpleNode(parser: Parser, element: Element): void {
  const hasArgument = () => !parser.at(';') && !parser.at('{') && !parser.at('via') && !parser.at('to');
  if (parser.eat('accept')) acceptParameters(parser, element);
  else if (parser.eat('send')) {
    element.metaclass = 'SendActionUsage';
    if (!parser.at(';') && !parser.at('{')) argument(parser, element, hasArgument());
    if (parser.at('via') || parser.at('to')) argument(parser, element, parser.eat('via'));
    if (parser.eat('to')) argument(parser, element);
  } else if (parser.eat('assign')) {
    element.metaclass = 'AssignmentActionUsage';
    expression(parser, element);
    parser.expect(':=');
    expression(parser, element);
  } else if (parser.eat('terminate')) {
    element.metaclass = 'TerminateActionUsage';
    if (hasArgument()) expression(parser, element);
  }
}

function ifNode(parser: Parser, element: Element): void {
  element.metaclass = 'IfActionUsage';
  condition(parser, element);
  clause(parser, element);
  // `else done;` belongs to a decision before this node.
  if (!parser.at('else') || parser.peek() === 'NAME') return;
  parser.next();
  parser.shorthand(element, { metaclass: 'ActionUsage', isParameter: true }, (branch) => {
    actionHead(parser, branch);
    if (parser.eat('if')) parser.nested(() => ifNode(parser, branch));
    else braces(parser, branch);
  });
}

function whileNode(parser: Parser, element: Element): void {
  element.metaclass = 'WhileLoopActionUsage';
  if (parser.next().kind === 'while') condition(parser, element);
  else argument(parser, element, false);
  clause(parser, element);
  if (!parser.eat('until')) return;
  condition(parser, element);
  parser.expect(';');
}

function forNode(parser: Parser, element: Element): void {
  element.metaclass = 'ForLoopActionUsage';
  const variable = parser.shorthand(element, { metaclass: 'ReferenceUsage' }, (each) =>
    featureDeclaration(parser, each),
  );
  parser.expect('in');
  parameter(parser, element, 'ReferenceUsage', () => {
    variable.value = expression(parser, element);
  });
  clause(parser, element);
}

/** Even one that is left out holds a place among the parameters, so that the next redefines the right one. */
function argument(parser: Parser, node: Element, isGiven = true): void {
  parameter(parser, node, 'ReferenceUsage', () => isGiven && expression(parser, node));
}

function condition(parser: Parser, node: Element): void {
  parameter(parser, node, 'OperatorExpression', () => expression(parser, node));
}

function clause(parser: Parser, node: Element): void {
  parameter(parser, node, 'ActionUsage', (action) => {
    actionHead(parser, action);
    braces(parser, action);
  });
}

function parameter(parser: Parser, node: Element, metaclass: string, read: (element: Element) => unknown): void {
  parser.shorthand(node, { metaclass }, read).isParameter = true;
}
