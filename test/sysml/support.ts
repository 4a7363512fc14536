import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diagnosticsOf } from '../../src/sysml/diagnostics.ts';
import { buildGraph } from '../../src/sysml/graph/build.ts';
import { Library } from '../../src/sysml/resolve/library.ts';
import { link } from '../../src/sysml/resolve/link.ts';
import { languageOf } from '../../src/sysml/syntax/parse.ts';
import { PROJECT } from '../support/index.ts';

export const OWN_MODEL = join(PROJECT, 'docs/model');
export const QUIET = { signal: new AbortController().signal, progress() {} };

export const TOUR = Object.fromEntries(
  ['tour.sysml', 'tour.kerml'].map((name) => [name, readFileSync(join(PROJECT, 'test/sysml/fixtures', name), 'utf8')]),
);

/** Stands in for the standard library, with just enough of its names. */
export const SMALL_LIBRARY = {
  'Base.kerml': 'standard library package Base { classifier Anything; feature things : Anything; }',
  'Actions.sysml':
    'standard library package Actions { action def Action { action start; action done; } action actions : Action; }',
  'ISQ.sysml': 'standard library package ISQ { public import ISQMechanics::*; }',
  'Mechanics.sysml': 'standard library package ISQMechanics { attribute def TorqueValue; }',
  'Unused.sysml': 'standard library package Unused { part def Never; }',
};

/** `files` is `{path: text}`, or the text of one .sysml file. */
export function sourcesOf(files, origin = 'model') {
  const entries = Object.entries(typeof files === 'string' ? { 'm.sysml': files } : files);
  return entries.map(([path, text]) => ({ path, text, language: languageOf(path), origin }));
}

export function analyze(files, libraryFiles) {
  const model = link(sourcesOf(files), libraryFiles && new Library(sourcesOf(libraryFiles, 'library')));
  const graph = buildGraph(model);
  return {
    model,
    graph,
    ids: graph.nodes
      .filter(({ label, external }) => !/^(Document|Unresolved)$/.test(label) && !external)
      .map(({ id }) => id),
    problems: diagnosticsOf(model).map(({ line, column, message }) => `${line}:${column} ${message}`),
    /** Those of one type, as `from -> to`. */
    edges: (type) => graph.edges.filter((edge) => edge.type === type).map(({ from, to }) => `${from.id} -> ${to.id}`),
  };
}

/** The links of a Mermaid flowchart, with titles in the place of ids. */
export function linksIn(mermaid) {
  const titles = Object.fromEntries(Array.from(mermaid.matchAll(/(n\d+)\["(.*)"\]/g), ([, id, title]) => [id, title]));
  return Array.from(
    mermaid.matchAll(/(n\d+) (-.*) (n\d+)$/gm),
    ([, from, link, to]) => `${titles[from]} ${link.replaceAll('"', '')} ${titles[to]}`,
  );
}
