import { append } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import type { Splice } from '../../base/splice.ts';
import { clip } from '../../base/text.ts';
import type { BuiltGraph } from '../graph/build.ts';
import { ambiguous, type NamedThing, SymbolTable, stepsOf } from '../graph/symbols.ts';
import type { Model } from '../resolve/link.ts';
import { nameOrigin } from '../resolve/naming.ts';
import type { Element, Name, Segment, SourceFile } from '../syntax/model.ts';
import { spell, spellIn, unquote } from '../syntax/names.ts';
import { positionOf } from '../syntax/positions.ts';

export interface RenamePlan {
  id: string;
  element: Element;
  oldName: string;
  newName: string;
  /** In the order of each file's text. */
  edits: Map<SourceFile, Splice[]>;
}

export interface RenameRequest {
  symbol: string;
  newName: string;
  file?: string;
}

/** Finds the declaration and every name that denotes it, or denotes a feature which takes its name from it. */
export function planRename(model: Model, graph: BuiltGraph, request: RenameRequest): RenamePlan {
  const newName = checkedName(request.newName);
  const { id, element } = findDeclaration(model, graph, request);
  const isByShortName = element.shortName?.text === stepsOf(request.symbol).at(-1);
  const declared =
    (isByShortName && element.name?.text !== element.shortName?.text ? undefined : element.name) ?? element.shortName;
  if (!declared) throw refusal(`${id} declares no name.`);
  if (declared.text === newName) throw refusal(`${id} has that name already. Choose another.`);

  const edits = new Map<SourceFile, Splice[]>();
  const replace = (file: SourceFile, { start, end }: Name, name: string) =>
    append(edits, file, { start, end, text: padded(file.text, start, end, spellIn(file.language, name)) });
  replace(element.file, declared, newName);
  for (const { file, segment } of segmentsOf(model)) {
    const { text, target } = segment;
    const mark = target?.metaclass === 'ConjugatedPortDefinition' ? '~' : '';
    if (!target || text !== mark + declared.text) continue;
    model.resolver.allowLookups();
    if (nameOrigin(model.resolver, target) === element) replace(file, segment, mark + newName);
  }
  for (const each of edits.values()) each.sort((a, b) => a.start - b.start);
  return { id, element, oldName: declared.text, newName, edits };
}

export function segmentsOf({ references }: Model): { file: SourceFile; segment: Segment }[] {
  return references.flatMap(({ owner: { file }, segments }) => segments.map((segment) => ({ file, segment })));
}

function findDeclaration(model: Model, graph: BuiltGraph, { symbol, file }: RenameRequest) {
  const nodes = graph.nodes.map((node) => ({ ...node, aliases: '', element: graph.elements.get(node) }));
  const [found, ...namesakes] = new SymbolTable([...nodes, ...aliasesOf(model, graph)]).find(symbol, file);
  if (namesakes.length > 0) throw ambiguous(symbol, [found, ...namesakes], 'Choose one with the argument file.');
  const { id, element, external, label } = found;
  if (external || !element) throw refusal(`${id} belongs to a library, which is never edited.`);
  if (label === 'Document') throw refusal(`${id} is a file. Rename it yourself, and index again.`);
  const origin = nameOrigin(model.resolver, element);
  if (origin === element || element.role === 'accepted') return { id, element: origin };
  const originId = graph.identities.of(origin)?.id ?? 'another feature';
  const advice = origin.file.origin === 'model' ? 'Rename that one.' : 'Give it a name of its own instead.';
  throw refusal(`${id} takes its name from ${originId}. ${advice}`);
}

/** An alias is no node, but has a declaration to rename. */
function aliasesOf({ files }: Model, { identities }: BuiltGraph): (NamedThing & { element: Element | undefined })[] {
  const aliases = files.flatMap(({ elements }) => elements.filter(({ category }) => category === 'alias'));
  return aliases.map((element) => {
    const { file, parent, start } = element;
    const [name, shortName] = [element.name?.text ?? '', element.shortName?.text ?? ''];
    const owner = parent && identities.of(parent);
    const id = (owner ? `${owner.id}::` : '') + spell(name || shortName);
    const { line } = positionOf(file, start);
    return { id, name, shortName, aliases: '', label: 'Alias', path: file.path, line, external: false, element };
  });
}

/** The name may be given with its quotes or without. */
function checkedName(given: string): string {
  const trimmed = given.trim();
  const isQuoted = /^'(?:[^'\\]|\\.)*'$/.test(trimmed);
  const name = isQuoted ? unquote(trimmed) : trimmed;
  if (name !== '' && !/\p{Surrogate}/u.test(name) && (isQuoted || !name.includes('::'))) return name;
  throw new TriangleError(
    'invalid_arguments',
    `newName must be one name, without its owners, not "${clip(given, 100)}".`,
  );
}

/** Quotes may be all that kept a name apart from the word beside it. */
function padded(text: string, start: number, end: number, name: string): string {
  const gapAt = (offset: number) => (!name.startsWith("'") && /\w/.test(text.charAt(offset)) ? ' ' : '');
  return gapAt(start - 1) + name + gapAt(end);
}

function refusal(message: string): TriangleError {
  return new TriangleError('cannot_rename', message);
}
