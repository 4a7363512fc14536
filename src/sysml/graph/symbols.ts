import { sep } from 'node:path';
import { append, unique } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { unquote } from '../syntax/names.ts';
import type { GraphNode } from './graph.ts';

const MAX_CANDIDATES = 10;
const STEP = /\s*('(?:[^'\\]|\\.)*'|.+?)\s*(?:::|$)/gsy;

/** The names in a qualified name, quoted or not. */
export function stepsOf(qualified: string): string[] {
  return Array.from(qualified.matchAll(STEP), ([, step = '']) => (/^'.*'$/s.test(step) ? unquote(step) : step));
}

/** Finds the element that a person means by a qualified name, the end of one, a short name or an alias. */
export class SymbolTable {
  private readonly byId = new Map<string, GraphNode[]>();
  private readonly byLastStep = new Map<string, { node: GraphNode; id: string; isAlias: boolean }[]>();

  constructor(nodes: readonly GraphNode[]) {
    for (const node of nodes) {
      const { id, name, shortName, aliases } = node;
      append(this.byId, id, node);
      for (const step of unique([name, shortName]))
        if (step) append(this.byLastStep, step, { node, id, isAlias: false });
      for (const alias of aliases ? aliases.split('\n') : []) {
        append(this.byLastStep, stepsOf(alias).at(-1) ?? '', { node, id: alias, isAlias: true });
      }
    }
  }

  /** More than one are returned only where several files declare the same id; `file` then chooses. */
  find(symbol: string, file?: string): [GraphNode, ...GraphNode[]] {
    const isInFile = ({ path }: GraphNode) => file === undefined || endsWithPath(path, file);
    const tiers = this.matchesOf(symbol.trim()).map((tier) => unique(tier).filter(isInFile));
    const [first, ...others] = tiers.find((tier) => tier.length > 0) ?? [];
    if (!first) throw this.notFound(symbol, file);
    if (others.every(({ id }) => id === first.id)) return [first, ...others];
    throw ambiguous(symbol, [first, ...others], 'Use a qualified name.');
  }

  /** From the best kind of match to the worst. */
  private matchesOf(symbol: string): GraphNode[][] {
    const exact = this.byId.get(symbol) ?? [];
    const steps = stepsOf(symbol);
    const qualifiers = steps.slice(0, -1);
    const named = (this.byLastStep.get(steps.at(-1) ?? '') ?? []).flatMap((entry) => {
      const owners = qualifiers.length > 0 ? stepsOf(entry.id).slice(0, -1) : undefined;
      const fits = qualifiers.every((step, index) => owners?.at(index - qualifiers.length) === step);
      return fits ? [{ ...entry, isWhole: owners?.length === qualifiers.length }] : [];
    });
    const those = (test: (entry: (typeof named)[number]) => boolean) => named.filter(test).map(({ node }) => node);
    const documents = (this.byLastStep.get(symbol.split(/[\\/]/).at(-1) ?? '') ?? []).map(({ node }) => node);
    return [
      exact.filter(({ external }) => !external),
      those(({ isWhole }) => isWhole),
      those(({ node, isAlias }) => !node.external && !isAlias),
      exact,
      those(() => true),
      documents.filter(({ label, path }) => label === 'Document' && endsWithPath(path, symbol)),
    ];
  }

  private notFound(symbol: string, file: string | undefined): TriangleError {
    const wanted = (stepsOf(symbol).at(-1) ?? '').toLowerCase();
    const names = [...this.byLastStep.keys()];
    const alike = unique([
      ...names.filter((name) => name.toLowerCase() === wanted),
      ...names.filter((name) => wanted && name.toLowerCase().includes(wanted)),
    ]).slice(0, 5);
    const ids = alike.flatMap((name) => this.byLastStep.get(name)?.[0]?.id ?? []);
    const hint = ids.length > 0 ? `Did you mean ${clip(ids.join(', '), 600)}?` : 'Search for it with query.';
    const where = file === undefined ? 'the graph' : clip(file, 200);
    return new TriangleError('symbol_not_found', `There is no ${clip(symbol, 200)} in ${where}. ${hint}`);
  }
}

export function ambiguous(symbol: string, found: readonly GraphNode[], advice: string): TriangleError {
  const candidates = found.slice(0, MAX_CANDIDATES).map(({ id, label, path, line }) => ({ id, label, path, line }));
  const isOneId = found.every(({ id }) => id === found[0]?.id);
  const listed = candidates.map(({ id, path, line }) => (isOneId ? `${path}:${line}` : id)).join(', ');
  const message = `${clip(symbol, 200)} matches ${found.length} elements: ${clip(listed, 2000)}. ${advice}`;
  return new TriangleError('ambiguous_symbol', message, { details: { candidates } });
}

function endsWithPath(path: string, ending: string): boolean {
  return path === ending || path.endsWith(sep + ending.replace(/^\.[\\/]/, '').replace(/[\\/]/g, sep));
}
