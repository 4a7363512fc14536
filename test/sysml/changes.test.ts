import { describe, expect, test } from 'vitest';
import { modelImpactOf } from '../../src/sysml/change-impact.ts';
import { compareModels } from '../../src/sysml/changes/compare.ts';
import { sandbox } from '../support/index.ts';
import { sourcesOf } from './support.ts';

const PARTS = 'package Parts {\n  part def Engine { attribute power = 100; }\n  part def Wheel;\n}\n';
const CAR = `package Cars {
  private import Parts::*;
  requirement fast;
  requirement round;
  part car { part engine : Engine; part wheel : Wheel; }
  satisfy fast by car.engine;
  satisfy round by car.wheel;
}
`;
const MODEL = { 'parts.sysml': PARTS, 'car.sysml': CAR };

function compare(edits, base = MODEL) {
  const { changed, affected, requirements, broken } = compareModels(sourcesOf(base), sourcesOf({ ...base, ...edits }));
  return {
    changed: changed.map(({ node, change }) => `${node.id} ${change}`),
    affected: affected.map(({ node }) => node.id),
    requirements: requirements.map(({ id }) => id),
    broken: broken.map(({ path, line }) => `${path}:${line}`),
  };
}

describe('comparing two versions', () => {
  test('a new value changes one element, and reaches its users and their requirements', () => {
    expect(compare({ 'parts.sysml': PARTS.replace('100', '90') })).toEqual({
      changed: ['Parts::Engine::power modified'],
      affected: ['Parts::Engine', 'Cars::car::engine', 'Cars::car'],
      requirements: ['Cars::fast'],
      broken: [],
    });
  });

  test('a removal breaks references in files that did not change', () => {
    expect(compare({ 'parts.sysml': PARTS.replace('Wheel', 'Tyre') })).toEqual({
      changed: ['Parts::Tyre added', 'Parts::Wheel removed'],
      affected: ['Cars::car::wheel', 'Cars::car'],
      requirements: ['Cars::round'],
      broken: ['car.sysml:5'],
    });
  });

  test('also where the lost name could pass for one of an absent library', () => {
    const base = { ...MODEL, 'car.sysml': CAR.replace('Parts::*;', 'Parts::*; private import ISQ::*;') };
    expect(compare({ 'parts.sysml': PARTS.replace('part def Wheel;', '') }, base).broken).toEqual(['car.sysml:5']);
  });

  test('also where the lost package has the name of one in the library', () => {
    const base = { ...MODEL, 'car.sysml': 'part wheel : Parts::Wheel;' };
    expect(compare({ 'parts.sysml': '' }, base).broken).toEqual(['car.sysml:1']);
  });

  test("a new use of the library is not broken for sharing a name with one of the model's", () => {
    const base = { 'a.sysml': 'part def Key { action start; }' };
    expect(compare({ 'b.sysml': 'action go { first start; }' }, base).broken).toEqual([]);
  });

  test.each([
    ['an alias', 'public alias Drive for Petrol::Drive;'],
    ['an import', 'public import Petrol::*;'],
  ])('%s that leads elsewhere changes what uses it, in any file', (_title, member) => {
    const base = {
      'drives.sysml': 'package Petrol { part def Drive; } package Electric { part def Drive; }',
      'choice.sysml': `package Choice { ${member} }`,
      'car.sysml': 'requirement quiet; part car { part drive : Choice::Drive; } satisfy quiet by car;',
    };
    expect(compare({ 'choice.sysml': base['choice.sysml'].replace('Petrol', 'Electric') }, base)).toEqual({
      changed: ['Choice modified', 'car::drive modified'],
      affected: ['car'],
      requirements: ['quiet'],
      broken: [],
    });
  });

  test.each([
    ['the order of steps', 'action x { action a; then action b; then action c; }', /(then action b;) (.*c;)/, '$2 $1'],
    ['the order of parameters', 'calc def x { in a; in b; }', 'in a; in b;', 'in b; in a;'],
    ['the order of ends', 'connection def x { end a; end b; }', 'end a; end b;', 'end b; end a;'],
    ['a body in another language', 'calc def x { language "js" /* a + b */ }', '+', '-'],
    ['the text of an unnamed constraint', 'requirement x { require constraint { doc /* 5 kg */ } }', '5', '6'],
    ['a string that becomes a name', 'attribute a; attribute x = "a";', '"a"', 'a'],
  ])('%s is a change', (_title, text, from, to) => {
    expect(compare({ 'a.sysml': text.replace(from, to) }, { 'a.sysml': text }).changed).toEqual(['x modified']);
  });

  test('the order of other members is none', () => {
    const port = (members) => ({ 'a.sysml': `port def P { ${members.join(' ')} }` });
    const members = ['in a;', 'out b;', 'attribute c;'];
    expect(compare(port(members.toReversed()), port(members)).changed).toEqual([]);
  });

  test('layout, notes and a move to another file change nothing', () => {
    const moved = `// Moved.\r\n${PARTS.replace('{ attribute', '{\r\n\tattribute')}`;
    expect(compare({ 'parts.sysml': '', 'new.sysml': moved }).changed).toEqual([]);
  });

  test('documentation and visibility are changes', () => {
    const edited = CAR.replace('fast;', 'fast { doc /* Very. */ }').replace('requirement round', 'private $&');
    expect(compare({ 'car.sysml': edited })).toMatchObject({
      changed: expect.arrayContaining(['Cars::fast modified', 'Cars::round modified']),
      requirements: ['Cars::fast', 'Cars::round'],
    });
  });

  test('a requirement that loses what satisfied it is touched', () => {
    expect(compare({ 'car.sysml': CAR.replace('satisfy round by car.wheel;', '') }).requirements).toEqual([
      'Cars::round',
    ]);
  });

  test('what was broken before is not blamed on the change, but a new syntax error is', () => {
    const base = { 'a.sysml': 'part a : Missing;' };
    expect(compare({ 'a.sysml': '\npart a : Missing;\npart b : ;\npart c : Gone;' }, base).broken).toEqual([
      'a.sysml:3',
      'a.sysml:4',
    ]);
  });
});

describe("a task's patch", () => {
  async function impactOf(start, edits) {
    const box = sandbox();
    const repoPath = box.repo(start);
    const base = box.git(repoPath, 'rev-parse', 'HEAD');
    const commit = box.commit(repoPath, edits);
    box.git(repoPath, 'checkout', '--quiet', base);
    return modelImpactOf(box.runtime(), { repoPath, base, commit, paths: Object.keys(edits) });
  }

  test('is judged from git alone, within the model whose config.yaml is above it', async () => {
    const start = {
      'model/config.yaml': 'model_dir: .',
      'model/parts.sysml': PARTS,
      'model/car.sysml': CAR,
      'samples/other.sysml': 'part other : Parts::Wheel;',
    };
    expect(await impactOf(start, { 'model/parts.sysml': PARTS.replace('part def Wheel;', '') })).toEqual({
      changed: ['Parts::Wheel (removed)'],
      affected: ['Cars::car::wheel', 'Cars::car'],
      requirements: ['Cars::round'],
      brokenReferences: ['model/car.sysml:5: cannot resolve Wheel'],
    });
  });

  test('names lost traces and new slips', async () => {
    expect(
      await impactOf(MODEL, { 'car.sysml': CAR.replace('fast by car.engine', 'car.engine by fast') }),
    ).toMatchObject({
      requirements: ['Cars::fast'],
      lostTraces: ['Cars::fast lost its last satisfier'],
      warnings: [expect.stringMatching(/^car.sysml:6: .*`satisfy fast by car.engine;`/)],
    });
  });

  test('has its lists cut, with a note', async () => {
    const many = Array.from({ length: 40 }, (_, index) => `part p${index};`).join('\n');
    const { changed, note } = await impactOf({ 'README.md': '' }, { 'a.sysml': many });
    expect({ length: changed.length, note }).toEqual({ length: 15, note: 'Showing 15 of 40 changed elements.' });
  });

  test('gets a note instead of an error when the model cannot be read', async () => {
    const impact = await impactOf(MODEL, { 'deep.sysml': 'package a {'.repeat(500) });
    expect(impact).toMatchObject({ changed: [], note: expect.stringContaining('nested more than') });
  });

  test('has none without a model file', async () => {
    expect(
      await modelImpactOf(sandbox().runtime(), { repoPath: '.', base: 'a', commit: 'b', paths: ['a.ts'] }),
    ).toBeUndefined();
  });
});
