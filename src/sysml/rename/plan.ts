import { append } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import type { Splice } from '../../base/splice.ts';
import { clip } from '../../base/text.ts';
import { buildGraph } from '../graph/build.ts';
import { ambiguous, stepsOf } from '../graph/symbols.ts';
import type { Model } from '../resolve/link.ts';
import { nameOrigin } from '../resolve/naming.ts';
import type { Name, Segment, SourceFile } from '../syntax/model.ts';
import { spell, spellIn, unquote } from '../syntax/names.ts';
import { positionOf } from '../syntax/positions.ts';

export type RenamePlan = ReturnType<typeof planRename>;

export interface RenameRequest {
  symbol: string;
  newName: string;
  file?: string;
}

/** Finds the declaration and every name that denotes it, or denotes a feature which takes its name from it. */
export function planRename(model: Model, request: RenameRequest) {
  const newName = checkedName(request.newName);
  const { id, element } = findDeclaration(model, request);
  const isByShortName = element.shortName?.text === stepsOf(request.symbol).at(-1);
  const declared =
    (isByShortName && element.name?.text !== element.shortName?.text ? undefined : element.name) ?? element.shortName;
  if (!declared) throw refusal(`${id} declares no name.`);
  if (declared.text === newName) throw refusal(`${id} has that name already. Choose another.`);

  /** In the order of each file's text. */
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

function findDeclaration(model: Model, { symbol, file }: RenameRequest) {
  const graph = declarationsOf(model);
  const [found, ...namesakes] = graph.symbols.find(symbol, file);
  if (namesakes.length > 0) throw ambiguous(symbol, [found, ...namesakes], 'Choose one with the argument file.');
  const { id, external, label } = found;
  const element = graph.elements.get(found);
  if (external || !element) throw refusal(`${id} belongs to a library, which is never edited.`);
  if (label === 'Document') throw refusal(`${id} is a file. Rename it yourself, and index again.`);
  const origin = nameOrigin(model.resolver, element);
  if (origin === element || element.role === 'accepted') return { id, element: origin };
  const originId = model.identities.of(origin)?.id ?? 'another feature';
  const advice = origin.file.origin === 'model' ? 'Rename that one.' : 'Give it a name of its own instead.';
  throw refusal(`${id} takes its name from ${originId}. ${advice}`);
}

/** An alias is otherwise one more name of its target, but has a declaration of its own to rename. */
function declarationsOf(model: Model) {
  const graph = buildGraph(model);
  for (const node of graph.nodes) node.aliases = '';
  for (const alias of model.elements.filter(({ category }) => category === 'alias')) {
    const [name, shortName] = [alias.name?.text ?? '', alias.shortName?.text ?? ''];
    const id = model.identities.qualify(alias, spell(name || shortName));
    const { line } = positionOf(alias.file, alias.start);
    graph.addNode({ id, name, shortName, label: 'Alias', path: alias.file.path, line }, alias);
  }
  return graph;
}

/** The name may be given with its quotes or without. */
function checkedName(given: string): string {
  const trimmed = given.trim();
  const isQuoted = /^'(?:[^'\\]|\\.)*'$/.test(trimmed);
  const name = isQuoted ? unquote(trimmed) : trimmed;
  if (name !== '' && !/\p{Surrogate}/u.test(name) && (isQuoted || !name.includes('::'))) return name;
  const problem = `newName must be one name, without its owners, not "${clip(given, 100)}".`;
  throw new TriangleError('invalid_arguments', problem);
}

/** Quotes may be all that kept a name apart from the word beside it. */
function padded(text: string, start: number, end: number, name: string): string {
  const gapAt = (offset: number) => (!name.startsWith("'") && /\w/.test(text.charAt(offset)) ? ' ' : '');
  return gapAt(start - 1) + name + gapAt(end);
}

function refusal(message: string): TriangleError {
  return new TriangleError('cannot_rename', message);
}
