import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { analyze, TOUR } from './support.ts';

const metaclassOf = ({ graph }, id) => graph.symbols.find(id)[0].metaclass;

describe('the grammar', () => {
  const tour = analyze(TOUR);

  test('a tour of both languages parses and resolves without a problem', () => {
    expect(tour.problems).toEqual([]);
  });

  test.each([
    ['Tour::Kit::Mode::idle', 'EnumerationUsage'],
    ["Tour::Kit::Plug::'~Plug'", 'ConjugatedPortDefinition'],
    ['Tour::Cable::near', 'PortUsage'],
    ['Tour::Mount::carried::mounts', 'ReferenceUsage'],
    ['Tour::car::front::power', 'ReferenceUsage'],
    ['Tour::car::parked', 'OccurrenceUsage'],
    ['Tour::car::request', 'FlowUsage'],
    ['Tour::car::request::query', 'PayloadFeature'],
    ['Tour::car::accelerate', 'PerformActionUsage'],
    ['Tour::drive::listen', 'AcceptActionUsage'],
    ['Tour::drive::finish', 'SendActionUsage'],
    ['Tour::drive::onward', 'TransitionUsage'],
    ['Tour::Running::warm', 'PerformActionUsage'],
    ['Tour::Strong::driver', 'PartUsage'],
    ['Tour::Commute::park', 'IncludeUseCaseUsage'],
    ['Tour::sketch', 'TextualRepresentation'],
    ['Kernel::Joint', 'AssociationStructure'],
    ['Kernel::Pack::handover', 'SuccessionFlow'],
    ['Kernel::kind', 'FeatureTyping'],
    ['Kernel::few', 'MultiplicityRange'],
  ])('%s is a %s', (id, metaclass) => {
    expect(metaclassOf(tour, id)).toBe(metaclass);
  });

  test('quoted names keep their escapes, and needless quotes go', () => {
    const { ids } = analyze(String.raw`package 'P' { part 'it\'s'; part 'a\\b'; part 'größe'; part 'part'; }`);
    expect(ids).toEqual(['P', String.raw`P::'it\'s'`, String.raw`P::'a\\b'`, "P::'größe'", 'P::part']);
  });

  test('notes are dropped, and doc comments lose their margin', () => {
    const { graph, ids } = analyze('// part a;\n//* part b;\n*/ part c { doc /* One\r\n   * two. */ /* aside */ d; }');
    expect(ids).toEqual(['c', 'c::d']);
    expect(graph.symbols.find('c')[0].documentation).toBe('One\ntwo.');
  });

  test('a range is not a real number, and a unit is not a multiplicity', () => {
    const { problems, edges } = analyze(
      'attribute kg; attribute n; attribute a[1..n] = 1.5e-3 [kg] + .5 + (1..5)#(2);',
    );
    expect(problems).toEqual([]);
    expect(edges('USES')).toEqual(['a -> n', 'a -> kg']);
  });

  test('the last expression of a body is no member', () => {
    const { ids, edges } = analyze('calc def C { x; y[2]; x } constraint K { z; z[1] > 0 }');
    expect(ids).toEqual(['C', 'C::x', 'C::y', 'K', 'K::z']);
    expect(edges('USES')).toEqual(['C -> C::x', 'K -> K::z']);
  });

  test('a guard may hold a body, and `then` may follow an if node', () => {
    const { graph, problems } = analyze(
      'action a { calc all1; action b; if b->all1 { true } then b; if true { } then b; }',
    );
    expect(problems).toEqual([]);
    expect(graph.nodes.slice(-2).map(({ id }) => id)).toEqual(['a::@transition1', 'a::@succession1']);
  });

  test.each([
    ['a global name inside a chain', 'part p { part q; } ref r :> p.$::p::q;'],
    ['a global name for an argument', 'calc def F { in x; } attribute a = F($::F::x = 1);'],
    ['a comment with a visibility', 'package P { public /* a */ private /* b */ }'],
    ['a negated type test with no subject', 'package P { part def A; filter not istype A and not @@A; }'],
    ['a named end after `then`', 'action a { action b; action c; then e ::> b; if true then f references c; }'],
    ['a guard with a qualified operation', 'package P { calc f; } action a { action b; if b->P::f { true } then b; }'],
    ['a result that starts like metadata', 'metadata def M; calc f; constraint c { @M and c->f { true } }'],
  ])('%s is read and resolved', (_title, text) => {
    expect(analyze(text).problems).toEqual([]);
  });

  test.each(['\n', '\r\n', '\r'])('lines are counted with %j', (end) => {
    expect(analyze(['package P {', '', '  part a;', '}'].join(end)).graph.symbols.find('a')[0].line).toBe(3);
  });
});

describe('a file with mistakes', () => {
  test.each([
    ['a missing semicolon', 'package P {\n  part a\n  part b;\n}', "2:9 expected ';' or '{' but found 'part'"],
    ['a missing type', 'package P {\n  part a : ;\n  part b;\n}', "2:12 expected a name but found ';'"],
    ['a stray character', 'package P {\n  part a 🔧 x;\n  part b;\n}', "2:10 expected ';' or '{' but found '🔧'"],
    ['an open quote', "package P {\n  part a :> 'x;\n  part b;\n}", "2:13 expected a name but found ''x'"],
    ['a missing brace', 'package P {\n  part a;\n  part b;', "3:10 expected '}' but found the end of the file"],
    ['a brace too many', 'package P {\n  part a;\n  part b;\n}}', "4:2 expected a declaration but found '}'"],
    ['an open comment', 'package P {\n  part a;\n  part b;\n} /* x', '4:3 this comment is never closed with */'],
  ])('%s is reported once, and costs no other member', (_title, text, problem) => {
    expect(analyze(text)).toMatchObject({ ids: ['P', 'P::a', 'P::b'], problems: [problem] });
  });

  test('the body of a broken declaration is still read', () => {
    expect(analyze('part def A :> ? { part b; }').ids).toEqual(['A', 'A::b']);
  });

  test('a reserved word as a name is explained', () => {
    expect(analyze('part a : state;').problems[0]).toContain('a reserved word needs quotes');
  });

  test('an import without visibility is a warning, and works', () => {
    const { model, edges } = analyze('package A { part def X; } package B { import A::*; part x : X; }');
    expect(model.files[0].problems).toMatchObject([{ severity: 'warning' }]);
    expect(edges('TYPES')).toEqual(['B::x -> A::X']);
  });

  test('what is no model at all is given up on', () => {
    expect(analyze(';'.repeat(20_000)).problems.at(-1)).toContain('the rest of the file is not read');
  });

  test.each([
    ['bodies', 'package a {'.repeat(300)],
    ['brackets', `attribute a = ${'('.repeat(300)}`],
    ['signs', `attribute a = ${'- '.repeat(300)}`],
    ['a name', `part ${'a'.repeat(2000)};`],
  ])('too much of %s is refused', (_title, text) => {
    expect(() => analyze(text)).toThrow(expect.objectContaining({ code: 'too_large' }));
  });
});

test.each(Object.keys(TOUR))('mutations of %s are read to the end, with every problem inside the text', (name) => {
  const pieces = TOUR[name].split(/(\W)/).filter(Boolean);
  const place = fc.nat(pieces.length - 1);
  const insertion = fc.oneof(
    place.map((index) => pieces[index]),
    fc.constantFrom('', "'", '"', '/*', '*/', '//', '\\', '\0', '\ud800', '{', '}', '::', ':>>', '$', '#', '~'),
  );
  const mutation = fc.record({ at: place, removed: fc.oneof(fc.nat(3), fc.nat(200)), insertion });
  const property = fc.property(fc.array(mutation, { minLength: 1, maxLength: 12 }), (mutations) => {
    const mutated = [...pieces];
    for (const { at, removed, insertion } of mutations) mutated.splice(at, removed, insertion);
    const text = mutated.join('');
    const { model, graph } = analyze({ [name]: text });
    expect(model.files[0].problems.filter(({ offset }) => offset < 0 || offset > text.length)).toEqual([]);
    expect(graph.edges.filter(({ from, to }) => graph.nodes[from.key] !== from || graph.nodes[to.key] !== to)).toEqual(
      [],
    );
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.SYSML_MUTATIONS ?? 60) });
});
