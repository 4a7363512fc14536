import { expect, test } from 'vitest';
import { compareModels } from '../../src/sysml/changes/compare.ts';
import { drawChange } from '../../src/sysml/pictures/change.ts';
import { picture } from '../../src/sysml/pictures/diagram.ts';
import { drawPart } from '../../src/sysml/pictures/part.ts';
import { drawRequirement } from '../../src/sysml/pictures/requirement.ts';
import { mapOf } from '../../src/sysml/queries/map.ts';
import { analyze, linksIn, sourcesOf } from './support.ts';

const ROBOT = `part def Motor { port shaft; }
part def Drive { part motor : Motor; part wheel : Whel { port hub; } connect motor.shaft to wheel.hub; }
part def Base { part battery; }
part def Robot :> Base {
  part left : Drive;
  part right : Drive;
  part pack :>> battery;
  connection power connect pack to left.motor;
  flow feed from pack to rigth.motor.shaft;
}
requirement clean { requirement corners; }
satisfy clean by Robot::left;
satisfy clean by brush;
verification def Sweep { objective { verify clean.corners; } }`;

function drawn(draw, name, depth, model = ROBOT) {
  const { graph } = analyze(model);
  return draw(graph.symbols.find(name)[0], depth, graph);
}

test('a part shows its own and inherited parts to a depth, with each use of a definition apart', () => {
  const shallow = drawn(drawPart, 'Robot', 1);
  expect(linksIn(shallow)).toEqual([
    'pack -->|feed| rigth.motor.shaft (unresolved)',
    'pack ---|power: motor| left : Drive (+2 parts)',
  ]);
  expect(shallow).not.toContain('battery');
  const deep = drawn(drawPart, 'Robot', 2);
  expect(deep.match(/subgraph/g)).toHaveLength(3);
  expect(linksIn(deep).filter((link) => link.includes('shaft → hub'))).toEqual(
    Array(2).fill('motor : Motor ---|shaft → hub| wheel : Whel (unresolved)'),
  );
  expect(linksIn(deep)).toContain('pack ---|power| motor : Motor');
});

test('a part shows what it is connected to, and what it satisfies', () => {
  expect(linksIn(drawn(drawPart, 'left', 1))).toEqual(
    expect.arrayContaining(['pack ---|power| motor : Motor', 'left : Drive -.->|satisfies| clean']),
  );
});

test('what a connection reaches outside a part is drawn outside it, and nothing is drawn twice', () => {
  const model = 'part mains; part p { part a; part b { port x; connect x to a; } connect a to mains; }';
  const text = drawn(drawPart, 'p', 2, model);
  expect(linksIn(text)).toEqual(['a --- mains', 'x --- a']);
  expect(text).toMatch(/^ {2}n\d+\["mains"\]$/m);
  expect(text.match(/"a"/g)).toHaveLength(1);
});

test('the map draws and marks a connection with an unresolved end', () => {
  const text = mapOf('.', analyze('part p { part a; connect a to gone.inlet; }').graph).join('\n');
  expect(linksIn(text)).toEqual(['a --- gone.inlet (unresolved)']);
  expect(text).toMatch(/class n\d+ unresolved/);
});

test("a requirement's picture has its trace, its gaps and what does not resolve", () => {
  expect(linksIn(drawn(drawRequirement, 'clean', 2)).sort()).toEqual([
    'Sweep -->|verifies| corners',
    'brush (unresolved) -->|satisfies| clean',
    'clean -->|includes| corners',
    'left : Drive -->|satisfies| clean',
  ]);
  expect(drawn(drawRequirement, 'r', 2, 'requirement r;')).toContain('r (unsatisfied, unverified)');
});

test("a change's picture leads from the edit to the requirements, however far they are", () => {
  const picture = (edited) => drawChange(compareModels(sourcesOf(ROBOT), sourcesOf(edited)), 1);
  expect(linksIn(picture(ROBOT.replace('port shaft;', 'port shaft; port brake;')))).toEqual([
    'Motor::brake (added) --> Motor',
    'Motor -.-> clean',
  ]);
  const without = picture(ROBOT.replace('part left : Drive;', ''));
  expect(linksIn(without)).toContain('Robot::left (removed) -.->|lost| clean (now unsatisfied)');
  expect(without).toMatch(/left \(removed\).*clean \(now unsatisfied\).*cannot resolve/s);
});

test('a part of a large model stays small, counts what it leaves out, and keeps what is unresolved', () => {
  const many = (line) => Array.from({ length: 600 }, (_, index) => line(index)).join('\n');
  const model = `part def Plant { part again : Plant; ${many((n) => `part p${n}; connect p${n} to again;`)} connect p599 to gone; }`;
  const text = drawn(drawPart, 'Plant', 1000, model);
  expect(text.length).toBeLessThan(4000);
  expect(text).toMatch(/Not shown: \d+ elements and \d+ links/);
  expect(linksIn(text)).toContain('p599 --- gone (unresolved)');
});

test('what is unresolved is drawn also inside a part that there is no room to open', () => {
  const many = Array.from({ length: 50 }, (_, index) => `part p${index};`).join(' ');
  const model = `part def Arm { part left : Arm; part right : Arm; part bolt; part hand { part thumb; part tip : Tpi; connect thumb to gone; } }
    part robot { ${many} part arm : Arm; }`;
  const text = drawn(drawPart, 'robot', 1000, model);
  expect(linksIn(text)).toEqual(['thumb --- gone (unresolved)']);
  expect(text).toContain('tip : Tpi (unresolved)');
  expect(text).not.toContain('bolt');
  expect(drawn(drawPart, 'robot', 1, model)).not.toContain('unresolved');
});

test.each([
  ['wind direction LRU', 'wind direction#32;LRU'],
  ["lifestyle::'a b'", 'lifestyle#58;#58;#39;a b#39;'],
  ['fa:fa-car', 'fa#58;fa-car'],
  ['_spare_part_', '#95;spare_part_'],
  ['1. stage', '1#46; stage'],
])('%s is no keyword, icon or Markdown to Mermaid', (title, label) => {
  expect(picture([{ title }], [])).toBe(`flowchart LR\n  n0["${label}"]`);
});
