import { describe, expect, test } from 'vitest';
import { analyze, SMALL_LIBRARY } from './support.ts';

const repeat = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

describe('imports and visibility', () => {
  test('a public import passes names on, and a private one does not', () => {
    const { edges, problems } = analyze(`package A { part def X; }
      package Open { public import A::*; } package Shut { private import A::X; }
      part a : Open::X; part b : Shut::X;`);
    expect(edges('TYPES')).toEqual(['a -> A::X']);
    expect(problems).toEqual(['3:40 cannot resolve Shut::X: X is not found']);
  });

  test('private members need `import all`, and protected ones an heir', () => {
    const { edges, problems } = analyze(`package A { private part def X; }
      package B { private import A::*; part b : X; } package C { private import all A::*; part c : X; }
      part def D { protected part p; private part q; } part def E :> D { part e :> p; part f :> q; } part g :> D::p;`);
    expect([...edges('TYPES'), ...edges('SUBSETS')]).toEqual(['C::c -> A::X', 'E::e -> D::p']);
    expect(problems).toHaveLength(3);
  });

  test('a recursive import reaches down, and a filter narrows it', () => {
    const { edges, problems } = analyze(`metadata def Safe; metadata def Old;
      package A { package B { #Safe part x; part y { @Safe; @Old; } part z; part w; } metadata Safe about B::w; }
      package C { private import A::**[@Safe and not @Old]; part a :> x; part b :> y; part c :> z; part d :> w; }`);
    expect(edges('SUBSETS')).toEqual(['C::a -> A::B::x', 'C::d -> A::B::w']);
    expect(problems).toHaveLength(2);
  });

  test('a filter on a metaclass keeps the other metaclasses out', () => {
    const library = {
      'SysML.sysml': `standard library package SysML { public import Systems::*; package Systems {
        metadata def ItemUsage; metadata def PartUsage :> ItemUsage; metadata def PortUsage; } }`,
    };
    const text = `package A { part x; port y; } package B { private import A::*[@SysML::ItemUsage]; ref a :> x; ref b :> y; }`;
    expect(analyze(text, library).edges('SUBSETS')).toEqual(['B::a -> A::x']);
  });

  test('packages may import each other, and an import may need the next', () => {
    const { edges, problems } = analyze(`package A { public import B::*; part def X; package Inner { part def Z; } }
      package B { public import Inner::*; public import A::*; part def Y; } part a : B::X; part b : A::Y; part c : A::Z;`);
    expect(problems).toEqual([]);
    expect(edges('TYPES')).toEqual(['a -> A::X', 'b -> B::Y', 'c -> A::Inner::Z']);
  });

  test('aliases and short names lead to the element, and $:: starts at the top', () => {
    const { edges } = analyze(`package P { part def <S> Long; alias Nick for Long; alias Again for Nick; }
      package Q { package P { part def Long; } private import $::P::S; part a : $::P::Again; part b : Long; }`);
    expect(edges('TYPES')).toEqual(['Q::a -> P::Long', 'Q::b -> P::Long']);
  });

  test('the order of the files does not matter', () => {
    const files = Object.entries({
      'a.sysml': 'package A { public import B::*; part a : X { :>> y; } }',
      'b.kerml': 'package B { class X :> C::Base; }',
      'c.sysml': 'package C { part def Base { part y; } }',
    });
    for (const order of [files, files.toReversed()]) {
      expect(analyze(Object.fromEntries(order)).edges('REDEFINES')).toEqual(['A::a::y -> C::Base::y']);
    }
  });

  test('two files that declare one package each see their own, and then the other', () => {
    const { graph, problems } = analyze({
      'a.sysml': 'package P { part def X; part def OnlyA; }',
      'b.sysml': 'package P { part def X; part b : P::X; part c : P::OnlyA; }',
    });
    const targets = graph.edges.filter(({ type }) => type === 'TYPES').map(({ to }) => to.path);
    expect({ problems, targets }).toEqual({ problems: [], targets: ['b.sysml', 'a.sysml'] });
  });
});

describe('inheritance', () => {
  const base = 'part def A { part x { part deep; } part y; } part def B :> A { part :>> x; part z :>> y; }';

  test('a redefinition finds what is inherited, not itself or a sibling', () => {
    const { edges, problems } = analyze('part def A { part x; } part a : A { x :>> x; part s; part t :>> s; }');
    expect(edges('REDEFINES')).toEqual(['a::x -> A::x']);
    expect(problems).toEqual(['1:65 cannot resolve s']);
  });

  test('of two inherited features, the one that redefines the other wins', () => {
    expect(analyze(`${base} part c : A, B { part n :> x; }`).edges('SUBSETS')).toEqual(['c::n -> B::x']);
  });

  test('a redefined feature is hidden, unless another way leads to it', () => {
    const { edges } = analyze(`${base} part y; part b : B { part n :> y; } part c : B, A { part n :> y; }`);
    expect(edges('SUBSETS')).toEqual(['b::n -> y', 'c::n -> A::y']);
  });

  test('each step of a chain is looked up in the one before', () => {
    const { graph, edges } = analyze(`${base} part b : B; part n :> b.x.deep;`);
    expect(edges('SUBSETS')).toEqual(['n -> A::x::deep']);
    const { chain } = graph.edges.find(({ type }) => type === 'SUBSETS');
    expect(chain.map(({ id }) => id)).toEqual(['b', 'B::x']);
  });

  test('parameters, results and ends redefine by position, and take the name', () => {
    const { ids, edges } = analyze(`part def T { part inner; } part p; part q;
      calc def F { in first1 : T; in second; return answer; } calc f : F { in : T; in other { :>> nothing; } return : T; }
      calc g : F { in renamed { part :>> inner; } }
      connection def C { end left; end right; } connection c : C connect p to q;`);
    expect(ids).toEqual(expect.arrayContaining(['f::first1', 'f::answer', 'c::left', 'c::right']));
    expect(edges('REDEFINES')).toEqual(['g::renamed::inner -> T::inner']);
  });

  test('a performed action lends its name without resolving to itself', () => {
    expect(analyze('action run; part p { perform run; }').edges('REFERENCES')).toEqual(['p::run -> run']);
  });

  test('~P is the conjugate of P, and has its features', () => {
    const { edges } = analyze('port def P { out x; } port p : ~P { :>> x; }');
    expect([...edges('TYPES'), ...edges('REDEFINES')]).toEqual(["p -> P::'~P'", 'p::x -> P::x']);
  });

  test('semantic metadata adds a supertype', () => {
    const { edges } = analyze(`part services { part address; } metadata def Usage;
      metadata def service { baseType = services meta Usage; } #service part web { part :>> address; }`);
    expect(edges('REDEFINES')).toEqual(['web::address -> services::address']);
  });

  test('the supertype that the language implies comes before that of semantic metadata', () => {
    const library = {
      'Connections.sysml': `standard library package Connections { connection binaryConnections { end source; end target; } }`,
    };
    const text = `connection causes { end cause; end result; } metadata def causation { baseType = causes; }
      part a; part b; #causation connection c connect a to b;`;
    expect(analyze(text, library).edges('REFERENCES')).toEqual(['c::source -> a', 'c::target -> b']);
  });

  test('cycles end, and leave the rest resolved', () => {
    const { edges, problems } = analyze(`part def A :> B { part a; } part def B :> A { part b :> a; }
      alias x for y; alias y for x; part p :> p.q;`);
    expect(edges('SUBSETS')).toEqual(['B::b -> A::a']);
    expect(problems).toHaveLength(3);
  });

  test('chains far longer than the call stack resolve', () => {
    const aliases = repeat(3000, (n) => `alias a${n} for a${n + 1};`);
    const { edges, problems } = analyze(`part p : a0; ${aliases} part def a3000;`);
    expect({ problems, typed: edges('TYPES') }).toEqual({ problems: [], typed: ['p -> a3000'] });
  });

  test('a long line of heirs finds names outside it, and those at its top', () => {
    const heirs = repeat(100, (n) => `part def D${n + 1} :> D${n} { part a${n} :> outer; part b${n} :> top; }`);
    const { edges } = analyze(`part outer; part def Other { part outer; } part def D0 { part top; } ${heirs}`);
    expect(edges('SUBSETS').slice(-2)).toEqual(['D100::a99 -> outer', 'D100::b99 -> D0::top']);
  });
});

describe('the standard library', () => {
  const text = `package P { private import ISQ::*; private import ScalarValues::*;
    attribute a : ISQ::TorqueValue; attribute b : TorqueValue; action go { first start; then done; } }`;

  test('is parsed only where it is needed, and supplies implicit supertypes', () => {
    const { model, edges, problems } = analyze(text.replace('private import ScalarValues::*;', ''), SMALL_LIBRARY);
    expect(problems).toEqual([]);
    expect(edges('TYPES')).toEqual(['P::a -> ISQMechanics::TorqueValue', 'P::b -> ISQMechanics::TorqueValue']);
    expect(edges('CONNECTION_END').map((edge) => edge.split(' -> ')[1])).toEqual([
      'Actions::Action::start',
      'Actions::Action::done',
    ]);
    expect(model.resolver.roots.library.filesParsed).toBe(Object.keys(SMALL_LIBRARY).length - 1);
  });

  test('when absent, leaves external names', () => {
    const { graph, problems } = analyze(text);
    expect(problems).toEqual([]);
    const external = graph.nodes.filter(({ external }) => external).map(({ id }) => id);
    expect(external).toEqual(['ISQ', 'ScalarValues', 'ISQ::TorqueValue', 'TorqueValue', 'start', 'done']);
  });

  test('when absent, does not excuse a misspelt name of the model', () => {
    const { edges, problems } = analyze(
      'package P { private import ScalarValues::*; attribute a : Real; part b : Typo; }',
    );
    expect(edges('TYPES')).toEqual(['P::a -> ScalarValues::Real']);
    expect(problems).toEqual(['1:74 cannot resolve Typo']);
  });
});
