import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stepsOf } from '../../src/sysml/graph/symbols.ts';
import { rehearseRename } from '../../src/sysml/rename/rename.ts';
import { editFiles, undoInterruptedEdit } from '../../src/sysml/rename/transaction.ts';
import { databasePath } from '../../src/sysml/store/registry.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { analyze, TOUR } from './support.ts';

const textsOf = ({ files }) => Object.fromEntries(files.map(({ file }) => [file.path, file.text]));
const rename = (files, symbol, newName, file) => rehearseRename(analyze(files).model, { symbol, newName, file });
const renamed = (text, symbol, newName) => textsOf(rename(text, symbol, newName).after)['m.sysml'];

describe('what is edited', () => {
  test('the declaration and its references, and no comment, string or namesake', () => {
    const text = (name) => `package P { part def ${name} { doc /* An Engine. */ } // Engine
      part e : P :: ${name} = "Engine"; alias Motor for ${name}; part m : Motor; package Q { part def Engine; part q : Engine; } }`;
    expect(renamed(text('Engine'), 'P::Engine', 'Drive')).toBe(text('Drive'));
  });

  test('references to the features that take their name from it', () => {
    const text = (name) => `part def A { part ${name}; } part a : A { part :>> ${name}; } part b :> a.${name};
      part c : A { part x :>> ${name}; } part d :> c.x;`;
    expect(renamed(text('x'), 'A::x', 'y')).toBe(text('y'));
  });

  test('a conjugated port, written either way', () => {
    const text = (name) => `port def ${name}; port a : ~${name}; port b : ${name}::'~${name}';`;
    expect(renamed(text('P'), 'P', 'Q')).toBe(text('Q'));
  });

  test('the name that was given: a short name or an alias', () => {
    const text = 'part def <S> Long; alias Nick for Long; part a : S, Long, Nick;';
    expect(renamed(text, 'S', 'T')).toBe('part def <T> Long; alias Nick for Long; part a : T, Long, Nick;');
    expect(renamed(text, 'Nick', 'N')).toBe('part def <S> Long; alias N for Long; part a : S, Long, N;');
  });

  test('quotes where the language of each file needs them', () => {
    const { after } = rename({ 'a.sysml': 'part def A;', 'b.kerml': 'class B :> A;' }, 'A', 'state');
    expect(textsOf(after)).toEqual({ 'a.sysml': "part def 'state';", 'b.kerml': 'class B :> state;' });
    expect(renamed('part a;', 'a', "it's")).toBe(String.raw`part 'it\'s';`);
    expect(renamed("part'a b'defined by T;", 'a b', 'c')).toBe('part c defined by T;');
  });

  test('one of two files that declare the name, when told which', () => {
    const files = { 'a.sysml': 'package P { part x; }', 'b.sysml': 'package P { part x; }' };
    expect(() => rename(files, 'P::x', 'y')).toThrow(expect.objectContaining({ code: 'ambiguous_symbol' }));
    expect(textsOf(rename(files, 'P::x', 'y', 'b.sysml').after)).toEqual({
      ...files,
      'b.sysml': 'package P { part y; }',
    });
  });

  test('a use that does not resolve is left, with a warning', () => {
    expect(rename('package P { part def A; } part a : A;', 'A', 'B').warnings).toEqual([
      'A at m.sysml:1 does not resolve, and stays as it is.',
    ]);
  });
});

test.each([
  ['a sibling has the name', 'part a; part <b> c;', 'a', 'b', 'name_collision'],
  ['another file has it at the top', { 'a.sysml': 'package a;', 'b.sysml': 'package b;' }, 'a', 'b', 'name_collision'],
  ['its owner inherits it', 'part def A { part b; } part def B :> A { part a; }', 'a', 'b', 'name_collision'],
  ['an heir has it', 'part def A { part a; } part def B :> A { part b; }', 'a', 'b', 'name_collision'],
  ['it would capture a reference', 'part b; package P { part a; part c :> b; }', 'a', 'b', 'name_collision'],
  ['it would be shadowed', 'part a; package P { part b; part c :> a; }', 'a', 'b', 'name_collision'],
  ['its name is borrowed', 'part def A { part x; } part a : A { :>> x; }', 'a::x', 'y', 'cannot_rename'],
  ['it is in the library', 'attribute a : ISQ::MassValue;', 'MassValue', 'M', 'cannot_rename'],
  ['a syntax error hides a use', 'part a; part ? :> a;', 'a', 'b', 'cannot_rename'],
  ['no file could hold the new name', 'part a;', 'a', '\ud800', 'invalid_arguments'],
  ['the new name is qualified', 'part a;', 'a', 'P::b', 'invalid_arguments'],
])('a rename is refused when %s', (_title, files, symbol, newName, code) => {
  expect(() => rename(files, symbol, newName)).toThrow(expect.objectContaining({ code }));
});

test('renaming any symbol and reading the files again gives the same graph but for that name', () => {
  const { model, graph } = analyze(TOUR);
  const declared = new Set(model.files.flatMap(({ elements }) => elements.flatMap(({ name }) => name?.text ?? [])));
  const symbols = graph.nodes.filter(({ name }) => declared.has(name));
  const newNames = fc.oneof(
    fc.constantFrom('class', 'action', 'new', 'two words', "it's", 'back\\slash', 'größe', '1st', '/* x */', '$&'),
    fc.stringMatching(/^[A-Z]{2}[a-z0-9_]{1,6}$/),
  );
  const shapeOf = ({ nodes, edges }, respell) => ({
    nodes: nodes.map(({ id, label, path, line }) => [stepsOf(id).map(respell), label, path, line]),
    edges: edges.map(({ from, to, chain, ...rest }) => ({ ...rest, keys: [from, to, ...chain].map(({ key }) => key) })),
  });

  let renames = 0;
  const property = fc.property(fc.constantFrom(...symbols), newNames, ({ id, name, key }, newName) => {
    let texts;
    try {
      texts = textsOf(rehearseRename(model, { symbol: id, newName }).after);
    } catch (error) {
      expect(error.message).toMatch(/takes its name from/);
      return;
    }
    renames++;
    const after = analyze(texts);
    expect(after.problems).toEqual([]);
    expect(after.graph.nodes[key].name).toBe(newName);
    const back = (step) => ({ [newName]: name, [`~${newName}`]: `~${name}` })[step] ?? step;
    expect(shapeOf(after.graph, back)).toEqual(shapeOf(graph, String));
  });
  fc.assert(property, { seed: 11, numRuns: Number(process.env.SYSML_MUTATIONS ?? 40) });
  expect(renames).toBeGreaterThan(30);
});

describe('the edit of several files', () => {
  function twoFiles() {
    const box = sandbox();
    const env = { SYSMEDGRAPH_STORAGE_ROOT: join(box.root, 'store') };
    writeFiles(box.root, { a: 'old a', b: 'old b' });
    const paths = ['a', 'b'].map((name) => join(box.root, name));
    const changes = paths.map((path) => ({ path, before: readFileSync(path), after: Buffer.from('new') }));
    const edit = (commit) => editFiles(env, box.root, changes, commit);
    return { box, env, edit, contents: () => paths.map((path) => readFileSync(path, 'utf8')) };
  }

  test('is taken back when its last step fails', async () => {
    const { edit, contents } = twoFiles();
    const failing = edit(async () => {
      expect(contents()).toEqual(['new', 'new']);
      throw new Error('no room');
    });
    await expect(failing).rejects.toThrow('no room');
    expect(contents()).toEqual(['old a', 'old b']);
  });

  test('is refused when an editor has saved one of them since it was read', async () => {
    const { box, edit, contents } = twoFiles();
    writeFiles(box.root, { b: 'theirs' });
    await expect(edit(async () => {})).rejects.toMatchObject({ code: 'stale_index' });
    expect(contents()).toEqual(['old a', 'theirs']);
  });

  test('is taken back later when its process died, except in a file that was edited since', async () => {
    const { box, env, edit, contents } = twoFiles();
    const journal = `${databasePath(env, box.root)}.rename`;
    let leftBehind;
    await edit(async () => {
      leftBehind = readFileSync(journal);
    });
    expect(await undoInterruptedEdit(env, box.root)).toEqual([]);

    writeFileSync(journal, leftBehind);
    writeFiles(box.root, { b: 'theirs' });
    expect(await undoInterruptedEdit(env, box.root)).toHaveLength(1);
    expect(contents()).toEqual(['old a', 'theirs']);
  });
});
