import { describe, expect, test } from 'vitest';
import { compare, judge } from '../../scripts/conformance/compare.ts';
import { exportGraph } from '../../src/sysml/queries/export.ts';
import { contentsOf, describeHit, impactOf } from '../../src/sysml/queries/impact.ts';
import { mapOf } from '../../src/sysml/queries/map.ts';
import { pageOf } from '../../src/sysml/queries/page.ts';
import { search } from '../../src/sysml/queries/search.ts';
import { analyze, linksIn, TOUR } from './support.ts';

const tour = analyze(TOUR);
const failsWith = (code) => expect.objectContaining({ code });

describe('edges', () => {
  test.each([
    ['IN_DOCUMENT', 'Tour::car::front -> tour.sysml'],
    ['IN_PACKAGE', 'Tour::Kit::Engine::plug -> Tour::Kit'],
    ['PARENT', 'Tour::car::front -> Tour::car'],
    ['TYPES', 'Tour::Machine::engines -> Tour::Kit::Engine'],
    ['TYPES', 'Kernel::urn -> Kernel::Thing'],
    ['SPECIALIZES', "Tour::'Old Faithful' -> Tour::Machine"],
    ['SUBSETS', 'Tour::car::rear -> Tour::Machine::engines'],
    ['REDEFINES', 'Tour::car::front::power -> Tour::Kit::Engine::power'],
    ['USES', 'Tour::total -> Tour::Double::x'],
    ['USES', 'Tour::lead -> Tour::Kit::Engine::power'],
    ['USES', 'Tour::car -> Tour::Kit'],
    ['USES', 'Tour::car::front -> Tour::Kit::Critical'],
    ['IMPORTS', 'Tour -> Tour::Kit::Deep'],
    ['IMPORTS', 'Tour::overview -> Tour::car'],
    ['SATISFY', 'Tour::car::front -> Tour::strong'],
    ['SATISFY', 'Tour::overview -> Tour::safety'],
    ['VERIFY', 'Tour::Dyno -> Tour::strong'],
    ['BINDING', 'Kernel::Box::area -> Kernel::Thing::size'],
    ['CONNECTION_END', 'Tour::car::wiring -> Tour::Kit::Engine::socket'],
    ['CONNECTION_END', 'Tour::car::@connection1 -> Tour::car::bolts'],
    ['CONNECTION_END', 'Tour::car::feed -> Tour::Kit::Plug::heard'],
    ['CONNECTION_END', 'Tour::car::request -> Tour::car::answered'],
    ['CONNECTION_END', 'Tour::Running::gears::@transition1 -> Tour::Running::gears::low'],
  ])('%s: %s', (type, edge) => {
    expect(tour.edges(type)).toContain(edge);
  });

  test('a derivation leads to its original, however it is written', () => {
    const { edges } = analyze(`private import RequirementDerivation::*; requirement a; requirement b; requirement c;
      #derivation connection { end #derive ::> b; end #original ::> a; }
      #derivation connection def D { end #original one; end #derive two; } connection : D connect b to c;
      connect a to c;`);
    expect(edges('DERIVE')).toEqual(['b -> a', 'c -> b']);
  });

  test('`not satisfy` satisfies nothing', () => {
    expect(analyze('requirement r; part p; assert not satisfy r by p;').edges('SATISFY')).toEqual([]);
  });

  test('the type of an unnamed part is not taken for that of its owner', () => {
    const { edges } = analyze('part def Wheel; part car { part : Wheel; }');
    expect({ types: edges('TYPES'), uses: edges('USES') }).toEqual({
      types: [],
      uses: ['car -> Wheel'],
    });
  });
});

describe('finding one element', () => {
  const idOf = (symbol) => tour.graph.symbols.find(symbol)[0].id;

  test.each([
    ['Engine', 'Tour::Kit::Engine'],
    ['Engine::power', 'Tour::Kit::Engine::power'],
    ['Old Faithful', "Tour::'Old Faithful'"],
    ["'Tour' :: 'Old Faithful'", "Tour::'Old Faithful'"],
    ['R.1', 'Tour::Strong'],
    ['Tour::Motor', 'Tour::Kit::Engine'],
    ['tour.kerml', 'tour.kerml'],
  ])('%s is %s', (symbol, id) => {
    expect(idOf(symbol)).toBe(id);
  });

  test('a name that several have lists them, and one that none has suggests some', () => {
    expect(() => idOf('power')).toThrow(/Tour::Kit::Engine::power, Tour::car::front::power/);
    expect(() => idOf('ENGINE')).toThrow(/Did you mean Tour::Kit::Engine/);
  });
});

describe('search', () => {
  const found = (text, kind) => search(tour.graph, text, kind).map(({ id }) => id);

  test('ranks a whole name over a part of one, and that over documentation', () => {
    expect(found('engine').slice(0, 3)).toEqual([
      'Tour::Kit::Engine',
      'Tour::Strong::engine',
      'Tour::Machine::engines',
    ]);
    expect(found('fuel motion')).toEqual(['Tour::Kit::Engine']);
  });

  test('takes a label or a metaclass as the kind, and refuses a word that is neither', () => {
    expect(found('*', 'port def')).toEqual(['Tour::Kit::Plug']);
    expect(found('', 'PortDefinition')).toEqual(['Tour::Kit::Plug']);
    expect(found('*', 'CaseDef')).toEqual([]);
    expect(() => found('*', 'Gadget')).toThrow(failsWith('invalid_arguments'));
  });

  test('pages cover a long list once', () => {
    const all = Array.from({ length: 900 }, (_, index) => `item ${index} ${'x'.repeat(80)}`);
    const pages = [];
    for (let offset = 0; offset !== undefined; offset = pages.at(-1).nextOffset)
      pages.push(pageOf(all, { offset }, String));
    expect(pages.length).toBeGreaterThan(5);
    expect(pages.flatMap(({ items }) => items)).toEqual(all);
  });
});

describe('impact', () => {
  const { graph } = analyze(`package Lib { part def Piston; part def Unrelated; }
    package Cars { private import Lib::Piston; part def Engine { part piston : Piston; port outlet; }
      part def Car { part engine : Engine; part spare : Engine; part axle; connection drive connect engine.outlet to axle; } }`);
  const hits = (symbol, direction, depth) =>
    impactOf(graph, contentsOf(graph.symbols.find(symbol)[0]), direction, depth).map(describeHit);
  const names = (...args) => hits(...args).map(({ name }) => name);

  test('upstream is transitive, with the route to each hit', () => {
    expect(hits('Piston', 'upstream').find(({ name }) => name === 'engine')).toMatchObject({
      depth: 3,
      route: ['Lib::Piston', 'Cars::Engine::piston', 'Cars::Engine', 'Cars::Car::engine'],
      edges: ['TYPES', 'PARENT', 'TYPES'],
    });
    expect(names('Piston', 'upstream', 1)).toEqual(['Cars', 'piston']);
  });

  test('downstream reaches what the members need, and not the rest of a package', () => {
    expect(names('Engine', 'downstream')).toEqual(['piston', 'outlet', 'Piston']);
  });

  test('a connection depends on each step of its ends', () => {
    expect(names('engine', 'upstream', 1)).toContain('drive');
    expect(names('spare', 'upstream')).toEqual(['Car']);
  });

  test('a package stands for its contents', () => {
    expect(names('Lib', 'upstream')).toContain('Car');
  });
});

describe('the map', () => {
  test('draws parts as boxes, with ports on the links', () => {
    const text = mapOf('.', tour.graph).join('\n');
    expect(linksIn(text.split('\n### ').find((section) => section.startsWith('Tour::car\n')))).toContainEqual(
      expect.stringMatching(/^front.* ---\|wiring: plug → socket\| rear/),
    );
  });

  test('keeps names from becoming Markdown, HTML or Mermaid', () => {
    const name = String.raw`'<b>"]\n${'```'}[x](y)'`;
    const lines = mapOf('.', analyze(`part p { part ${name}; connect ${name} to ${name}; }`).graph);
    const text = lines.join('\n');
    expect(text.match(/^```/gm)).toHaveLength(2);
    expect(text).not.toMatch(/<b>|\[x\]\(y\)/);
  });

  test('of files that declare nothing is an error', () => {
    expect(() => mapOf('.', analyze('// empty').graph)).toThrow(failsWith('empty_graph'));
  });
});

test('the conformance check misses its targets when the graph is wrong', () => {
  const elements = ['A', 'B'].map((qname) => ({ qname, metaclass: 'PartDefinition', declared: true }));
  const oracle = [{ path: 'm.sysml', elements, edges: [{ kind: 'Subclassification', from: 'B', to: 'A' }] }];
  const verdicts = (text, diagnostics) => {
    const result = compare(oracle, exportGraph(analyze(text).graph), diagnostics);
    return judge([result], [result]).map(({ met }) => met);
  };
  expect(verdicts('part def A; part def B :> A;', [])).toEqual([true, true, true, true, true]);
  expect(verdicts('item def A :> B; part def B;', [{ severity: 'error', path: 'm.sysml' }])).toEqual(
    Array(5).fill(false),
  );
});
