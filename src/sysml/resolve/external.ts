import { type Element, type Import, type Reference, referenceOf } from '../syntax/model.ts';
import { spell, words, written } from '../syntax/names.ts';
import { ancestry, INHERITS, scopeOfValue } from './inheritance.ts';
import { startingScope } from './references.ts';
import type { Resolver } from './resolver.ts';

const LIBRARY_PACKAGES = words(`Actions Allocations AnalysisCases AnalysisTooling Attributes Base BaseFunctions
  BooleanFunctions Calculations Cases CausationConnections CauseAndEffect Clocks CollectionFunctions Collections
  ComplexFunctions Connections Constraints ControlFunctions ControlPerformances DataFunctions DerivationConnections
  FeatureReferencingPerformances Flows ImageMetadata IntegerFunctions Interfaces ISQ ISQAcoustics ISQAtomicNuclear
  ISQBase ISQCharacteristicNumbers ISQChemistryMolecular ISQCondensedMatter ISQElectromagnetism ISQInformation ISQLight
  ISQMechanics ISQSpaceTime ISQThermodynamics Items KerML Links MeasurementRefCalculations MeasurementReferences
  Metadata Metaobjects ModelingMetadata NaturalFunctions NumericalFunctions Objects Observation OccurrenceFunctions
  Occurrences ParametersOfInterestMetadata Parts Performances Ports Quantities QuantityCalculations RationalFunctions
  RealFunctions RequirementDerivation Requirements RiskMetadata SampledFunctions ScalarFunctions ScalarValues
  SequenceFunctions ShapeItems SI SIPrefixes SpatialFrames SpatialItems StandardViewDefinitions StatePerformances States
  StateSpaceRepresentation StringFunctions SysML TensorCalculations Time TradeStudies Transfers TransitionPerformances
  Triggers TrigFunctions USCustomaryUnits UseCases VectorCalculations VectorFunctions VectorValues VerificationCases
  Views`);

/** Packages whose members are known, so that importing them does not excuse every misspelt name. */
const KNOWN_MEMBERS = new Map([
  [
    'ScalarValues',
    words('ScalarValue Boolean String NumericalValue Number Complex Real Rational Integer Natural Positive'),
  ],
]);

/** Features that models commonly use from the library types which they specialize without saying so. */
const IMPLICIT_FEATURES = words(`self that this start done result source target participant payload sender receiver
  sourceEvent targetEvent subj obj actors stakeholders verdict shape voids boundingShapes envelopingShapes isSolid
  startShot endShot snapshots timeSlices timeSliceOf snapshotOf portions portionOf portionOfLife suboccurrences
  timeEnclosedOccurrences timeCoincidentOccurrences predecessors successors localClock subitems subparts subobjects
  subactions substates subperformances ownedActions ownedPorts performedActions exhibitedStates incomingTransfers
  outgoingTransfers incomingTransfersToSelf outgoingTransfersFromSelf incomingTransferSort isDispatch isRunToCompletion
  isInstant sentMessage acceptedMessage entryAction doAction exitAction accepter effect annotatedElement viewRendering
  assumptions constraints subrequirements earlierOccurrence laterOccurrence involvedObjects performers
  ownedStates subviews checkedConstraints body`);

const MAX_HOPS = 20;

/**
 * For use without the standard library: the name under which an unresolved reference probably denotes one of its
 * elements, or undefined when it cannot.
 */
export function externalName(resolver: Resolver, reference: Reference, hops = 0): string | undefined {
  const { segments, base } = reference;
  if (reference.target || hops > MAX_HOPS) return undefined;
  const stuck = segments.findIndex(({ target }) => !target || !resolver.followAlias(target));
  const segment = segments[stuck];
  if (!segment) return base?.reference && externalName(resolver, base.reference, hops + 1);
  const rest = written({ ...reference, segments: segments.slice(stuck) });
  const below = (head: string | undefined) => head && head + rest.slice(spell(segment.text).length);

  const aliased = segment.target && referenceOf(segment.target, 'alias');
  if (aliased) return below(externalName(resolver, aliased, hops + 1));
  const before = segments[stuck - 1]?.target;
  const qualifier = before ? resolver.followAlias(before) : base && scopeOfValue(resolver, base);
  if (qualifier) return below(nameIn(resolver, [qualifier], segment.text, hops));
  if (base) return base.reference && externalName(resolver, base.reference, hops + 1) ? rest : undefined;
  if (LIBRARY_PACKAGES.has(segment.text) && (segments.length > 1 || reference.kind === 'import')) return rest;
  const scopes: Element[] = [];
  for (let scope: Element | undefined = startingScope(reference); scope; scope = scope.parent) scopes.push(scope);
  return below(nameIn(resolver, scopes, segment.text, hops));
}

/** Qualified where an import says which package the name is from, and bare where it only may be from the library. */
function nameIn(resolver: Resolver, scopes: Element[], name: string, hops: number): string | undefined {
  let isOpen = IMPLICIT_FEATURES.has(name) && scopes.some(({ category }) => category !== 'package');
  for (const { reference, isWildcard, isRecursive } of scopes.flatMap((scope) => unresolvedImports(resolver, scope))) {
    const isThisName = !isWildcard && reference.segments.at(-1)?.text === name;
    if (!isThisName && !isWildcard && !isRecursive) continue;
    const source = LIBRARY_PACKAGES.has(reference.segments[0]?.text ?? '') ? written(reference) : undefined;
    if (isThisName) return source ?? externalName(resolver, reference, hops + MAX_HOPS / 2);
    if (source && KNOWN_MEMBERS.get(source)?.has(name)) return `${source}::${name}`;
    isOpen ||= source !== undefined && !KNOWN_MEMBERS.has(source);
  }
  const isExternal = (reference: Reference) =>
    reference.segments.at(-1)?.text !== name && mayHaveMembers(externalName(resolver, reference, hops + 1));
  const extendsExternal = ({ references, value }: Element) =>
    references.some((each) => (INHERITS.has(each.kind) || each.kind === 'metadata') && isExternal(each)) ||
    (value?.kind === 'element' && isExternal(value.reference));
  isOpen ||= hops === 0 && scopes.some((scope) => ancestry(resolver, scope).some(extendsExternal));
  return isOpen ? spell(name) : undefined;
}

function mayHaveMembers(external: string | undefined): boolean {
  return external !== undefined && !external.startsWith('ScalarValues::');
}

function unresolvedImports(resolver: Resolver, scope: Element): Import[] {
  const unresolved: Import[] = [];
  const namespaces = new Set([scope]);
  for (const namespace of namespaces) {
    resolver.countLookups(namespace);
    for (const each of namespace.imports ?? []) {
      if (namespace !== scope && each.visibility !== 'public') continue;
      const source = resolver.resolve(each.reference);
      if (!source) unresolved.push(each);
      else if (each.isWildcard || each.isRecursive) namespaces.add(source);
    }
  }
  return unresolved;
}
