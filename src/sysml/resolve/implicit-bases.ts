import type { Element, Role } from '../syntax/model.ts';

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
  AttributeDefinition: 'Base::DataValue',
  EnumerationDefinition: 'Base::DataValue',
  OccurrenceDefinition: 'Occurrences::Occurrence',
  ItemDefinition: 'Items::Item',
  PartDefinition: 'Parts::Part',
  PortDefinition: 'Ports::Port',
  ConnectionDefinition: 'Connections::Connection',
  InterfaceDefinition: 'Interfaces::Interface',
  AllocationDefinition: 'Allocations::Allocation',
  FlowDefinition: 'Flows::MessageAction',
  ActionDefinition: 'Actions::Action',
  StateDefinition: 'States::StateAction',
  CalculationDefinition: 'Calculations::Calculation',
  ConstraintDefinition: 'Constraints::ConstraintCheck',
  RequirementDefinition: 'Requirements::RequirementCheck',
  ConcernDefinition: 'Requirements::ConcernCheck',
  CaseDefinition: 'Cases::Case',
  AnalysisCaseDefinition: 'AnalysisCases::AnalysisCase',
  VerificationCaseDefinition: 'VerificationCases::VerificationCase',
  UseCaseDefinition: 'UseCases::UseCase',
  ViewDefinition: 'Views::View',
  ViewpointDefinition: 'Views::ViewpointCheck',
  RenderingDefinition: 'Views::Rendering',
  MetadataDefinition: 'Metadata::MetadataItem',

  AttributeUsage: 'Base::dataValues',
  EnumerationUsage: 'Base::dataValues',
  OccurrenceUsage: 'Occurrences::occurrences',
  EventOccurrenceUsage: 'Occurrences::occurrences',
  ItemUsage: 'Items::items',
  PartUsage: 'Parts::parts',
  PortUsage: 'Ports::ports',
  ConnectionUsage: 'Connections::connections',
  InterfaceUsage: 'Interfaces::interfaces',
  AllocationUsage: 'Allocations::allocations',
  BindingConnectorAsUsage: 'Links::selfLinks',
  SuccessionAsUsage: 'Occurrences::happensBeforeLinks',
  FlowUsage: 'Flows::messages',
  SuccessionFlowUsage: 'Flows::successionFlows',
  ActionUsage: 'Actions::actions',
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
  StateUsage: 'States::stateActions',
  ExhibitStateUsage: 'States::stateActions',
  TransitionUsage: 'Actions::transitionActions',
  CalculationUsage: 'Calculations::calculations',
  ConstraintUsage: 'Constraints::constraintChecks',
  AssertConstraintUsage: 'Constraints::assertedConstraintChecks',
  RequirementUsage: 'Requirements::requirementChecks',
  SatisfyRequirementUsage: 'Requirements::satisfiedRequirementChecks',
  ConcernUsage: 'Requirements::concernChecks',
  CaseUsage: 'Cases::cases',
  AnalysisCaseUsage: 'AnalysisCases::analysisCases',
  VerificationCaseUsage: 'VerificationCases::verificationCases',
  UseCaseUsage: 'UseCases::useCases',
  IncludeUseCaseUsage: 'UseCases::useCases',
  ViewUsage: 'Views::views',
  ViewpointUsage: 'Views::viewpointChecks',
  RenderingUsage: 'Views::renderings',
  MetadataUsage: 'Metadata::metadataItems',
};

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

const ROLE_BASES: Partial<Record<Role, string>> = { render: 'Views::View::viewRendering' };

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
    role && ROLE_BASES[role],
    element.isParameter ? undefined : nested?.[2],
    BASES[metaclass] ?? (element.category === 'feature' ? 'Base::things' : undefined),
  ].filter((path) => path !== undefined);
}
