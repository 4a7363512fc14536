const EDGE_TYPE = {
  FeatureTyping: 'TYPES',
  ConjugatedPortTyping: 'TYPES',
  Subclassification: 'SPECIALIZES',
  Specialization: 'SPECIALIZES',
  Subsetting: 'SUBSETS',
  CrossSubsetting: 'SUBSETS',
  Redefinition: 'REDEFINES',
  ReferenceSubsetting: 'REFERENCES',
};

/** One workspace against its oracle, file by file. An element counts only with the right metaclass. */
export function compare(oracle, graph, diagnostics) {
  const element = (path, id, metaclass) => `${metaclass} ${id} in ${path}`;
  const edge = (type, from, fromPath, to) => `${from} ${type} ${to} in ${fromPath}`;
  const ourElements = graph.nodes
    .filter(({ external, label }) => !external && label !== 'Document')
    .map(({ path, id, metaclass }) => element(path, id, metaclass));
  const theirElements = (isWanted) =>
    oracle.flatMap(({ path, elements }) =>
      elements.filter(isWanted).map((each) => element(path, each.qname, each.metaclass)),
    );

  // A relationship that is declared on its own can start in another file.
  const homes = new Map(oracle.flatMap(({ path, elements }) => elements.map(({ qname }) => [qname, path])));
  const theirEdges = oracle.flatMap(({ path, elements, edges }) => {
    const here = new Set(elements.map(({ qname }) => qname));
    return edges.map(({ kind, from, to }) => edge(EDGE_TYPE[kind], from, here.has(from) ? path : homes.get(from), to));
  });
  const ourEdges = graph.edges.filter(isCovered).map(({ type, from, fromPath, to }) => edge(type, from, fromPath, to));

  const broken = new Set(diagnostics.filter(({ severity }) => severity === 'error').map(({ path }) => path));
  const paths = oracle.map(({ path }) => path);
  const parsed = graph.nodes
    .filter(({ label, path }) => label === 'Document' && !broken.has(path))
    .map(({ path }) => path);
  return {
    files: tally(paths, parsed),
    declared: tally(
      theirElements(({ declared }) => declared),
      ourElements,
    ),
    elements: tally(
      theirElements(() => true),
      ourElements,
    ),
    ourElements: tally(
      ourElements,
      theirElements(() => true),
    ),
    edges: tally(theirEdges, ourEdges),
    ourEdges: tally(ourEdges, theirEdges),
    unresolved: diagnostics.filter(({ code }) => code === 'unresolved').length,
  };
}

/** A row for each target. */
export function judge(workspaces, cases) {
  const sum = (key) => ({
    total: workspaces.reduce((count, each) => count + each[key].total, 0),
    missed: workspaces.reduce((count, each) => count + each[key].misses.length, 0),
  });
  const percent = (count, total) => ({
    value: (100 * count) / total,
    text: `${((100 * count) / total).toFixed(2)}% (${count} of ${total})`,
  });
  const atLeast = (name, key, target) => {
    const { total, missed } = sum(key);
    const { value, text } = percent(total - missed, total);
    return { name, result: text, target: target === 100 ? 'all' : `≥ ${target}%`, met: value >= target };
  };
  const wrong = percent(sum('ourEdges').missed, sum('ourEdges').total);
  const keys = ['files', 'elements', 'ourElements', 'edges', 'ourEdges'];
  const exact = cases.filter((each) => keys.every((key) => each[key].misses.length === 0)).length;
  return [
    atLeast('Files with no syntax error', 'files', 100),
    atLeast('Declared elements found', 'declared', 99.5),
    atLeast('Edges found', 'edges', 99),
    { name: 'Edges that are wrong', result: wrong.text, target: '≤ 0.5%', met: wrong.value <= 0.5 },
    { name: 'Cases exact', result: `${exact} of ${cases.length}`, target: 'all', met: exact === cases.length },
  ];
}

/** The oracle has no containment, imports or expressions, and nothing that lacks a qualified name. */
function isCovered({ type, from, to }) {
  const isQualified = !/(^|::)@/.test(from) && !/(^|::)@/.test(to);
  return isQualified && Object.values(EDGE_TYPE).includes(type);
}

function tally(wanted, found) {
  const present = new Set(found);
  return { total: wanted.length, misses: wanted.filter((each) => !present.has(each)) };
}
