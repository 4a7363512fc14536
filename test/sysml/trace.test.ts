import { describe, expect, test } from 'vitest';
import { compareModels, describeLoss } from '../../src/sysml/changes/compare.ts';
import { describeHit, impactOf, summarize } from '../../src/sysml/queries/impact.ts';
import { rehearseRename } from '../../src/sysml/rename/rename.ts';
import { csv, table, traceRows } from '../../src/sysml/trace.ts';
import { analyze, sourcesOf } from './support.ts';

const NEEDS = 'package Needs { requirement def Limit; requirement <R1> coverFloor : Limit; requirement quiet; }';
const withNeeds = (text) => ({ 'needs.sysml': NEEDS, 'm.sysml': `private import Needs::*; part robot;\n${text}` });
const inCase = (text) => `verification def Sweep { objective { ${text} } }`;
const rowsOf = (files, tests = []) => traceRows(analyze(files).graph, tests).rows;

describe('a slip', () => {
  test.each([
    [inCase('verify requirement coverFloor;'), '`verify Needs::coverFloor;`'],
    [inCase('verify requirement coverFloor : Limit { doc /* All of it. */ }'), '`verify Needs::coverFloor;`'],
    [inCase('verify requirement R1;'), '`verify Needs::coverFloor;`'],
    [inCase('verify requirement Limit;'), '`verify requirement : Needs::Limit;`'],
    [inCase('verify requirement coverFlor;'), 'a new, empty requirement'],
    [inCase('verify robot;'), 'robot is no requirement'],
    ['satisfy requirement quiet by robot;', '`satisfy Needs::quiet by robot;`'],
    ['satisfy robot by quiet;', '`satisfy quiet by robot;`'],
    ['ref thing; assert not satisfy thing by R1;', 'backwards'],
    ['part dock; satisfy robot by dock;', 'robot is no requirement'],
  ])('%s is warned of, with its line and the fix', (text, fix) => {
    const { problems } = analyze(withNeeds(text));
    expect(problems).toEqual([expect.stringMatching(/^2:/)]);
    expect(problems[0]).toContain(fix);
  });

  test.each([
    inCase('verify coverFloor;'),
    inCase('verify requirement : Limit;'),
    inCase('verify requirement coverFloor :> Needs::coverFloor;'),
    inCase('verify requirement tidy { doc /* Leaves no dust. */ }'),
    'satisfy requirement light : Limit by robot;',
    'requirement def Other; satisfy requirement coverFloor : Other by robot;',
    'ref goal : Limit; satisfy goal by robot;',
    'satisfy coverFloor by quiet;',
    'viewpoint safety; view plan { satisfy safety; }',
  ])('%s is none', (text) => {
    expect(analyze(withNeeds(text)).problems).toEqual([]);
  });

  test('is named by a rename that leaves it behind', () => {
    const { model } = analyze(withNeeds(inCase('verify requirement coverFloor;')));
    const { warnings } = rehearseRename(model, { symbol: 'Needs::coverFloor', newName: 'cleanFloor' });
    expect(warnings).toEqual([
      expect.stringMatching(/^coverFloor at m.sysml:2 is no reference.*verify Needs::coverFloor;/),
    ]);
  });

  test('written backwards satisfies nothing, and lists no part as a requirement', () => {
    const [right, wrong] = ['satisfy quiet by robot;', 'satisfy robot by quiet;'].map(withNeeds);
    expect(analyze(wrong).edges('SATISFY')).toEqual([]);
    const { requirements, lost, slips } = compareModels(sourcesOf(right), sourcesOf(wrong));
    expect(requirements.map(({ id }) => id)).toEqual(['Needs::quiet']);
    expect(lost.map(describeLoss)).toEqual(['Needs::quiet lost its last satisfier']);
    expect(slips).toMatchObject([{ code: 'not_a_requirement', line: 2 }]);
  });
});

describe('the trace', () => {
  const gapsOf = (text) => Object.fromEntries(rowsOf(text).map(({ id, gaps }) => [id, gaps.join()]));

  test('has a row for each requirement, and none for a pattern, an objective or a mention', () => {
    const model = `requirement def Alone; satisfy R1 by robot { requirement bound; } satisfy quiet by gone; ${inCase('verify R1;')}`;
    expect(rowsOf(withNeeds(model))).toMatchObject([
      { id: 'Needs::coverFloor', shortName: 'R1', satisfiedBy: ['robot'], verifiedBy: ['Sweep'], gaps: [] },
      { id: 'Needs::quiet', satisfiedBy: [], gaps: ['unsatisfied', 'unverified'] },
      { id: 'Alone', gaps: ['unsatisfied', 'unverified'] },
    ]);
  });

  test('of a group holds for its members, and that of all its members for the group', () => {
    const model = `part p; requirement a; requirement spec { require a; requirement b; } satisfy spec by p;
      requirement half { requirement c; requirement d; } satisfy half.c by p;
      verification v { objective { verify half.c; verify half.d; } }`;
    expect(gapsOf(model)).toEqual({
      a: 'unverified',
      spec: 'unverified',
      'spec::b': 'unverified',
      half: 'unsatisfied',
      'half::c': '',
      'half::d': 'unsatisfied',
    });
  });

  test('survives groups that require each other', () => {
    expect(Object.values(gapsOf('requirement a { require b; } requirement b { require a; }'))).toEqual(
      Array(2).fill('unsatisfied,unverified'),
    );
  });

  test('is lost only with the last satisfier or verifier of a requirement that stays', () => {
    const start = `requirement a; requirement b; requirement c; part p; part q;
      satisfy a by p; satisfy a by q; satisfy b by q; satisfy c by p; verification v { objective { verify a; } }`;
    const edited = start.replace(/part q;|requirement c;|satisfy c by p;|verify a;/g, '');
    expect(compareModels(sourcesOf(start), sourcesOf(edited)).lost.map(describeLoss)).toEqual([
      'a lost its last verifier',
      'b lost its last satisfier',
    ]);
  });

  test('keeps names from becoming cells, markup or formulas', () => {
    const rows = rowsOf(String.raw`requirement <'=1+1'> 'a|<b>,"c"\n';`);
    expect(table(rows).split('\n')[2]).toContain(String.raw`'a\|\<b\>,"c"\\n'`);
    expect(csv(rows).split('\n')[1]).toContain(String.raw`"'a|<b>,""c""\n'","'=1+1",`);
  });
});

describe('a test', () => {
  const MODEL = `requirement <R1> coverFloor; requirement <'R1.2'> coverFloorTwice; requirement quiet; requirement charge;
    verification def DockTrial { objective { verify charge; } }
    package Base { requirement massLimit; } package Dock { requirement massLimit; }`;
  const tiedTo = (name) =>
    rowsOf(MODEL, [{ name, outcome: 'passed' }]).flatMap(({ id, outcome }) => (outcome ? id : []));

  test.each([
    ['coverFloor: reaches the corners', ['coverFloor']],
    ['test_cover_floor_in_an_hour', ['coverFloor']],
    ['TestCoverFloorTwice', ['coverFloorTwice']],
    ['meets R1 and r_1_2', ['coverFloor', 'coverFloorTwice']],
    ['R1.3, R12', []],
    ['[quiet] at night', ['quiet']],
    ['quiet > at night', ['quiet']],
    ['test_quiet', ['quiet']],
    ['the logger is quiet', []],
    ['DockTrial > finds its way home', ['charge']],
    ['Dock::massLimit', ['Dock::massLimit']],
    ['massLimit', []],
  ])('called %s is tied to %j', (name, ids) => {
    expect(tiedTo(name)).toEqual(ids);
  });

  test('that could mean two requirements is reported, and the worst outcome stands for a row', () => {
    const tests = ['passed', 'failed', 'skipped'].map((outcome) => ({ name: `R1 massLimit ${outcome}`, outcome }));
    const { rows, ambiguous } = traceRows(analyze(MODEL).graph, tests);
    expect([rows[0].outcome, ambiguous]).toEqual(['failed', ['Base::massLimit and Dock::massLimit']]);
  });
});

test("a part's impact reaches the requirement that it satisfies, and not the others that satisfy it", () => {
  const { graph } = analyze(
    'requirement quiet; part robot { part motor; } part fan; satisfy quiet by robot.motor; satisfy quiet by fan;',
  );
  const hits = impactOf(graph, graph.symbols.find('motor'), 'upstream');
  expect(hits.map(describeHit)).toMatchObject([
    { id: 'robot', edges: ['PARENT'] },
    { id: 'quiet', edges: ['SATISFY'] },
  ]);
  expect(summarize(hits)).toEqual({
    direct: 2,
    byLabel: { PartUsage: 1, RequirementUsage: 1 },
    requirements: ['quiet'],
    totalRequirements: 1,
  });
});
