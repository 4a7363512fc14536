import { isAbsolute, relative } from 'node:path';
import { oneLine, plural } from '../../base/text.ts';
import type { impactOn, queryGraph } from '../../sysml/answers.ts';
import type { IndexReport } from '../../sysml/indexer.ts';

const MAX_DIAGNOSTICS = 100;

type Matches = Awaited<ReturnType<typeof queryGraph>>;
type Impact = Awaited<ReturnType<typeof impactOn>>;

/** In the form that editors and terminals turn into links. */
export function describeDiagnostics({ warnings, diagnostics }: IndexReport): string[] {
  const more = diagnostics.length - MAX_DIAGNOSTICS;
  return [
    ...diagnostics
      .slice(0, MAX_DIAGNOSTICS)
      .map(
        ({ path, line, column, severity, message }) => `${shortest(path)}:${line}:${column}: ${severity}: ${message}`,
      ),
    ...(more > 0 ? [`... and ${more} more. --json lists them all.`] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
}

export function describeIndexing({ roots, syntaxErrors, unresolved }: IndexReport): string {
  const lines = roots.map(
    ({ path, files, nodes, edges }) =>
      `Indexed ${oneLine(path)}: ${plural(files, 'file')}, ${plural(nodes, 'node')}, ${plural(edges, 'edge')}`,
  );
  return [...lines, `${plural(syntaxErrors, 'syntax error')}, ${plural(unresolved, 'unresolved reference')}`].join(
    '\n',
  );
}

export function describeMatches({ nodes, total }: Matches): string {
  if (total === 0) return 'Nothing matches.';
  return [...nodes.map(describeNode), ...(total > nodes.length ? [`... and ${total - nodes.length} more`] : [])].join(
    '\n',
  );
}

export function describeImpact({ target, direction, nodes, alsoDeclaredIn }: Impact): string {
  const amount = plural(nodes.length, 'element');
  const headline = direction === 'upstream' ? `${target} is used by ${amount}` : `${target} uses ${amount}`;
  return [
    oneLine(headline),
    ...(alsoDeclaredIn ?? []).map((path) => `It is also declared in ${oneLine(shortest(path))}; choose with --file.`),
    ...nodes.map((node) => `${describeNode(node)}\n    ${oneLine(`${node.edges.at(-1)} from ${node.route.at(-2)}`)}`),
  ].join('\n');
}

function describeNode({ id, label, path, line, external }: Matches['nodes'][number]): string {
  return [id, label, external ? 'standard library' : `${shortest(path)}:${line}`].map(oneLine).join('  ');
}

function shortest(path: string): string {
  const way = relative(process.cwd(), path);
  return way.startsWith('..') || isAbsolute(way) ? path : way;
}
