import { isAbsolute, relative } from 'node:path';
import { oneLine, plural } from '../../base/text.ts';
import type { impactOn, queryGraph } from '../../sysml/answers.ts';
import { describeLoss } from '../../sysml/changes/compare.ts';
import type { latestChange } from '../../sysml/changes/detect.ts';
import type { Diagnostic } from '../../sysml/diagnostics.ts';
import type { IndexReport } from '../../sysml/indexer.ts';
import type { traceModel } from '../../sysml/trace.ts';

const MAX_DIAGNOSTICS = 100;

type Matches = Awaited<ReturnType<typeof queryGraph>>;
type Impact = Awaited<ReturnType<typeof impactOn>>;

export function describeDiagnostics({ warnings, diagnostics }: IndexReport): string[] {
  const more = diagnostics.length - MAX_DIAGNOSTICS;
  return [
    ...diagnostics.slice(0, MAX_DIAGNOSTICS).map((each) => placed(each, each.severity, each.message)),
    ...(more > 0 ? [`... and ${more} more. --json lists them all.`] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
}

export function describeIndexing({ roots, syntaxErrors, unresolved }: IndexReport): string {
  const lines = roots.map(
    ({ path, files, nodes, edges }) =>
      `Indexed ${oneLine(path)}: ${plural(files, 'file')}, ${plural(nodes, 'node')}, ${plural(edges, 'edge')}`,
  );
  lines.push(`${plural(syntaxErrors, 'syntax error')}, ${plural(unresolved, 'unresolved reference')}`);
  return lines.join('\n');
}

export function describeMatches({ nodes, total }: Matches): string {
  if (total === 0) return 'Nothing matches.';
  const more = total > nodes.length ? [`... and ${total - nodes.length} more`] : [];
  return [...nodes.map(describeNode), ...more].join('\n');
}

export function describeImpact({ target, direction, summary, nodes, alsoDeclaredIn }: Impact): string {
  const { direct = 0, byLabel = {}, requirements = [], totalRequirements = 0 } = summary ?? {};
  const amount = `${plural(nodes.length, 'element')}, ${direct} directly`;
  const kinds = Object.entries(byLabel).sort(([, a], [, b]) => b - a);
  const more = totalRequirements > requirements.length ? ` and ${totalRequirements - requirements.length} more` : '';
  return [
    oneLine(direction === 'upstream' ? `A change to ${target} reaches ${amount}` : `${target} uses ${amount}`),
    ...(kinds.length > 0 ? [`Kinds: ${kinds.map(([label, count]) => `${count} ${label}`).join(', ')}`] : []),
    ...(requirements.length > 0 ? [oneLine(`Requirements: ${requirements.join(', ')}${more}`)] : []),
    ...(alsoDeclaredIn ?? []).map((path) => `It is also declared in ${oneLine(shortest(path))}; choose with --file.`),
    '',
    ...nodes.map((node) => `${describeNode(node)}\n    ${oneLine(`${node.edges.at(-1)} from ${node.route.at(-2)}`)}`),
  ].join('\n');
}

export function describeTrace({ summary, checked, warnings }: Awaited<ReturnType<typeof traceModel>>): string[] {
  const { requirements, unsatisfied, unverified, tested, failing } = summary;
  const tree = checked && `tree ${checked.tree.slice(0, 12)}, which is ${checked.isHead ? '' : 'not '}HEAD's`;
  return [
    `${plural(requirements, 'requirement')}: ${unsatisfied} unsatisfied, ${unverified} unverified, ${tested} tested, ${failing} failing.`,
    checked
      ? `Tests are as ${checked.jobId} ran them at ${checked.at}, on ${tree}.`
      : 'No test has been seen to run in this repository. Run: dev-triangle verify --verifier none',
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
}

export function describeCheck({ base, broken, lost, slips }: Awaited<ReturnType<typeof latestChange>>): string {
  return [
    ...broken.map((each) => placed(each, 'error', each.message)),
    ...lost.map((each) => placed({ ...each.node, column: 1 }, 'error', describeLoss(each))),
    ...slips.map((each) => placed(each, 'warning', each.message)),
    `${base ? `Since ${oneLine(base)}` : 'In the first commit'}: ${plural(broken.length, 'new error')}, ${plural(lost.length, 'lost trace')}`,
  ].join('\n');
}

/** In the form that editors and terminals turn into links. */
function placed({ path, line, column }: Pick<Diagnostic, 'path' | 'line' | 'column'>, severity: string, text: string) {
  return oneLine(`${shortest(path)}:${line}:${column}: ${severity}: ${text}`);
}

function describeNode({ id, label, path, line, external }: Matches['nodes'][number]): string {
  return [id, label, external ? 'library' : `${shortest(path)}:${line}`].map(oneLine).join('  ');
}

function shortest(path: string): string {
  const way = relative(process.cwd(), path);
  return way.startsWith('..') || isAbsolute(way) ? path : way;
}
