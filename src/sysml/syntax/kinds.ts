/**
 * SysML's kinds of definition and usage, by keyword: what their two metaclasses start with, and the library elements
 * that a definition and a usage specialize without saying so.
 */
export const KINDS: Record<string, [stem: string, definitionBase: string, usageBase: string]> = {
  action: ['Action', 'Actions::Action', 'Actions::actions'],
  allocation: ['Allocation', 'Allocations::Allocation', 'Allocations::allocations'],
  analysis: ['AnalysisCase', 'AnalysisCases::AnalysisCase', 'AnalysisCases::analysisCases'],
  attribute: ['Attribute', 'Base::DataValue', 'Base::dataValues'],
  calc: ['Calculation', 'Calculations::Calculation', 'Calculations::calculations'],
  case: ['Case', 'Cases::Case', 'Cases::cases'],
  concern: ['Concern', 'Requirements::ConcernCheck', 'Requirements::concernChecks'],
  connection: ['Connection', 'Connections::Connection', 'Connections::connections'],
  constraint: ['Constraint', 'Constraints::ConstraintCheck', 'Constraints::constraintChecks'],
  enum: ['Enumeration', 'Base::DataValue', 'Base::dataValues'],
  flow: ['Flow', 'Flows::MessageAction', 'Flows::messages'],
  interface: ['Interface', 'Interfaces::Interface', 'Interfaces::interfaces'],
  item: ['Item', 'Items::Item', 'Items::items'],
  metadata: ['Metadata', 'Metadata::MetadataItem', 'Metadata::metadataItems'],
  occurrence: ['Occurrence', 'Occurrences::Occurrence', 'Occurrences::occurrences'],
  part: ['Part', 'Parts::Part', 'Parts::parts'],
  port: ['Port', 'Ports::Port', 'Ports::ports'],
  rendering: ['Rendering', 'Views::Rendering', 'Views::renderings'],
  requirement: ['Requirement', 'Requirements::RequirementCheck', 'Requirements::requirementChecks'],
  state: ['State', 'States::StateAction', 'States::stateActions'],
  use: ['UseCase', 'UseCases::UseCase', 'UseCases::useCases'],
  verification: ['VerificationCase', 'VerificationCases::VerificationCase', 'VerificationCases::verificationCases'],
  view: ['View', 'Views::View', 'Views::views'],
  viewpoint: ['Viewpoint', 'Views::ViewpointCheck', 'Views::viewpointChecks'],
};
