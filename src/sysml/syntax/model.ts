import { words } from './names.ts';

/** The parser's output. Offsets count UTF-16 units of `SourceFile.text`; the resolver fills in each `target`. */

export type Language = 'sysml' | 'kerml';

export interface SourceFile {
  path: string;
  text: string;
  language: Language;
  /** Where a file is from. Only the model's own files are reported on, written to the graph or edited. */
  origin: 'model' | 'library';
}

export interface ParsedFile {
  file: SourceFile;
  root: Element;
  /** In the order of the text, the root first. */
  elements: Element[];
  problems: Problem[];
}

export interface Problem {
  severity: 'error' | 'warning';
  offset: number;
  message: string;
}

export interface Name {
  /** Without quotes or escapes. */
  text: string;
  start: number;
  end: number;
}

export interface Segment extends Name {
  /** Whether a `.` comes before it, which starts the next step of a feature chain. */
  followsDot: boolean;
  /** Whether `$::` comes before it. */
  isGlobal: boolean;
  /** What this very name denotes: an alias here is not yet followed. */
  target: Element | undefined;
}

export type ReferenceKind =
  | 'typing'
  | 'conjugatedTyping'
  | 'specialization'
  | 'subsetting'
  | 'crossing'
  | 'redefinition'
  | 'reference'
  | 'conjugation'
  | 'chaining'
  | 'metadata'
  | 'import'
  | 'alias'
  | 'expression'
  /** A state or action that a transition leaves or enters. */
  | 'end'
  /** What follows `by` in a satisfy. */
  | 'satisfier'
  /** The left side of a relationship that is declared on its own, such as a dependency. */
  | 'source'
  /** Any other use of a name: `about`, `disjoint from`, `featured by`. */
  | 'mention';

export interface Reference {
  kind: ReferenceKind;
  owner: Element;
  /** Empty where the notation implies the target, as `then b;` implies the action before it. */
  segments: Segment[];
  /** Set when the first name is a member of this value, as `b` in `f(a).b`. */
  base: Value | undefined;
  target: Element | undefined;
}

/** As much of an expression as name resolution needs. */
export type Value =
  | { kind: 'unknown'; reference?: undefined }
  | { kind: 'element' | 'call' | 'test'; reference: Reference }
  | { kind: 'meta'; reference: Reference; subject: Value }
  | { kind: 'not' | 'and' | 'or'; operands: Value[]; reference?: undefined };

export type Visibility = 'public' | 'protected' | 'private';

export interface Import {
  reference: Reference;
  visibility: Visibility;
  /** `::*` */
  isWildcard: boolean;
  /** `::**` */
  isRecursive: boolean;
  /** `import all`, which takes private members too. */
  ignoresVisibility: boolean;
  filters: Value[];
}

export type Category = 'package' | 'classifier' | 'feature' | 'alias' | 'other';

/** The part that a feature plays in its owner, where that decides what it redefines or how it is named. */
export type Role =
  | 'return'
  | 'subject'
  | 'objective'
  | 'entry'
  | 'do'
  | 'exit'
  | 'payload'
  | 'accepter'
  | 'accepted'
  | 'effect'
  | 'variant'
  | 'verify'
  | 'require'
  | 'render'
  | 'message'
  | 'cross'
  | 'flowFeature'
  | 'metadataValue'
  | 'expressionBody';

export class Element {
  category: Category = 'feature';
  end: number;
  name: Name | undefined;
  shortName: Name | undefined;
  visibility: Visibility = 'public';
  role: Role | undefined;
  isParameter = false;
  isEnd = false;
  /** `not satisfy` */
  isNegated = false;
  /** Stands for a piece of its owner's declaration, as the two ends of `connect a to b` do. */
  isShorthand = false;
  documentation = '';
  value: Value | undefined;
  readonly children: Element[] = [];
  readonly references: Reference[] = [];
  imports: Import[] | undefined;
  filters: Value[] | undefined;

  constructor(
    readonly file: SourceFile,
    readonly parent: Element | undefined,
    /** As in the specification's abstract syntax: PartDefinition, FlowUsage, Feature. */
    public metaclass: string,
    public start: number,
  ) {
    this.end = start;
  }
}

/** Those that it declares: its name, then its short name. */
export function namesOf({ name, shortName }: Element): string[] {
  return [name?.text, shortName?.text].filter((text) => text !== undefined);
}

export function referenceOf(element: Element, kind: ReferenceKind): Reference | undefined {
  return element.references.find((reference) => reference.kind === kind);
}

const CONNECTORS = words(`ConnectionUsage InterfaceUsage AllocationUsage FlowUsage SuccessionFlowUsage SuccessionAsUsage
  BindingConnectorAsUsage TransitionUsage Connector BindingConnector Succession Flow SuccessionFlow`);

export function isConnector(element: Element): boolean {
  return CONNECTORS.has(element.metaclass);
}

export function isMetadata({ metaclass }: Element): boolean {
  return metaclass === 'MetadataUsage' || metaclass === 'MetadataFeature';
}
