import { KINDS } from '../syntax/kinds.ts';
import type { Element } from '../syntax/model.ts';

/** The library element that every element of a metaclass specializes without saying so. */
const BASES: Record<string, string> = {
  Type: 'Base::Anything',
  Classifier: 'Base::Anything',
  DataType: 'Base::DataValue',
  Class: 'Occurrences::Occurrence',
  Structure: 'Objects::Object',
  Association: 'Links::Link',
  AssociationStructure: 'Objects::LinkObject',
  Behavior: 'Performances::Performance',
  Interaction: 'Performances::Performance',
  Function: 'Performances::Evaluation',
  Predicate: 'Performances::BooleanEvaluation',
  Metaclass: 'Metaobjects::Metaobject',
  Step: 'Performances::performances',
  Expression: 'Performances::evaluations',
  BooleanExpression: 'Performances::booleanEvaluations',
  Invariant: 'Performances::trueEvaluations',
  Connector: 'Links::links',
  BindingConnector: 'Links::selfLinks',
  Succession: 'Occurrences::happensBeforeLinks',
  Flow: 'Transfers::flowTransfers',
  SuccessionFlow: 'Transfers::flowTransfersBefore',
  MetadataFeature: 'Metaobjects::metaobjects',

  Definition: 'Base::Anything',
  EventOccurrenceUsage: 'Occurrences::occurrences',
  BindingConnectorAsUsage: 'Links::selfLinks',
  SuccessionAsUsage: 'Occurrences::happensBeforeLinks',
  SuccessionFlowUsage: 'Flows::successionFlows',
  PerformActionUsage: 'Actions::actions',
  SendActionUsage: 'Actions::sendActions',
  AcceptActionUsage: 'Actions::acceptActions',
  AssignmentActionUsage: 'Actions::assignmentActions',
  TerminateActionUsage: 'Actions::terminateActions',
  IfActionUsage: 'Actions::ifThenElseActions',
  WhileLoopActionUsage: 'Actions::whileLoopActions',
  ForLoopActionUsage: 'Actions::forLoopActions',
  MergeNode: 'Actions::Action::merges',
  DecisionNode: 'Actions::Action::decisions',
  JoinNode: 'Actions::Action::joins',
  ForkNode: 'Actions::Action::forks',
  ExhibitStateUsage: 'States::stateActions',
  TransitionUsage: 'Actions::transitionActions',
  AssertConstraintUsage: 'Constraints::assertedConstraintChecks',
  SatisfyRequirementUsage: 'Requirements::satisfiedRequirementChecks',
  IncludeUseCaseUsage: 'UseCases::useCases',
};
for (const [stem, definitionBase, usageBase] of Object.values(KINDS)) {
  BASES[`${stem}Definition`] = definitionBase;
  BASES[`${stem}Usage`] = usageBase;
}

export const KNOWN_METACLASSES = Object.keys(BASES);

/** What joins that base when there are exactly two ends. */
const BINARY_BASES: Record<string, string> = {
  Association: 'Links::BinaryLink',
  AssociationStructure: 'Objects::BinaryLinkObject',
  Interaction: 'Links::BinaryLink',
  Connector: 'Links::binaryLinks',
  ConnectionDefinition: 'Connections::BinaryConnection',
  InterfaceDefinition: 'Interfaces::BinaryInterface',
  FlowDefinition: 'Flows::Message',
  ConnectionUsage: 'Connections::binaryConnections',
  InterfaceUsage: 'Interfaces::binaryInterfaces',
  FlowUsage: 'Flows::flows',
};

/** Features of the owner's base that a nested usage subsets: the usage's metaclass, the owner's, and the feature. */
const NESTED_BASES: [string, RegExp, string][] = [
  ['ActionUsage', /Action|State|Calculation|Case/, 'Actions::Action::subactions'],
  ['ActionUsage', /^Part/, 'Parts::Part::ownedActions'],
  ['TransitionUsage', /State/, 'States::StateAction::stateTransitions'],
  ['Step', /^(Behavior|Step|Function)$/, 'Performances::Performance::enclosedPerformances'],
];

export function implicitBases(element: Element): string[] {
  const { metaclass, parent, role } = element;
  const binary = BINARY_BASES[metaclass];
  const nested = NESTED_BASES.find(([usage, owner]) => usage === metaclass && owner.test(parent?.metaclass ?? ''));
  return [
    binary && element.children.filter(({ isEnd }) => isEnd).length === 2 ? binary : undefined,
    role === 'render' ? 'Views::View::viewRendering' : undefined,
    element.isParameter ? undefined : nested?.[2],
    BASES[metaclass] ?? (element.category === 'feature' ? 'Base::things' : undefined),
  ].filter((path) => path !== undefined);
}
