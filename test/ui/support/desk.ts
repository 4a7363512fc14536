import { expect, onTestFinished } from 'vitest';
import { startJules } from '../../fakes/jules/index.ts';
import { sandbox } from '../../support/index.ts';
import { NODE_PROJECT, suiteFile } from '../../support/tasks.ts';
import { violations } from './page.ts';

const lines = (count, lineAt) => Array.from({ length: count }, (_, index) => `${lineAt(index + 1)}\n`).join('');
const TOKEN = ['ghp', 'q7Lm2Xw9Rt4Zb8Kc1Vn6Hs3Jd5Fg0PyA2eUi'].join('_');

const PRICES = `/** What an order costs, in cents. */
const RATES = {
${lines(60, (zone) => `  zone${zone}: ${100 + zone},`)}};

function total(items, zone) {
  const goods = items.reduce((sum, item) => sum + item.price, 0);
  return goods + RATES[zone];
}

module.exports = { total };
`;
const TESTS = `const assert = require('node:assert');
const { test } = require('node:test');
const { total } = require('../src/prices.js');

test('adds the postage', () => assert.equal(total([{ price: 5, count: 1 }], 'zone1'), 106));
`;
const EMPTY = "test('takes an empty order', () => assert.equal(total([], 'zone2'), 102));\n";
const COUNTS = "test('counts each item', () => assert.equal(total([{ price: 5, count: 3 }], 'zone1'), 116));\n";
const COUNTED = PRICES.replace('sum + item.price', 'sum + item.price * item.count');

/** A shop whose worker makes a change of every kind in its first round, with two risks, and mends those in its second. */
export const SHOP = {
  files: {
    'src/prices.js': PRICES,
    'src/old-name.js': lines(12, (number) => `exports.step${number} = ${number};`),
    'test/prices.test.js': TESTS + EMPTY,
    'docs/notes.txt': 'one\ntwo\n',
    'docs/gone.md': '# Gone\n',
    'run.sh': 'echo run\n',
    '.dev-triangle/verify.json': suiteFile(['node --test']),
  },
  work: [
    {
      write: {
        'src/prices.js': COUNTED,
        'src/client.js': `// Talks to the shop.\nexports.token = '${TOKEN}';`,
        'test/prices.test.js': TESTS + COUNTS,
        'docs/notes.txt': 'one\r\ntwo\r\n',
        'docs/gone.md': null,
        'docs/table.csv': lines(600, (row) => `${row},row`),
      },
      shell: 'mv src/old-name.js src/steps.js && chmod +x run.sh && head -c 921600 /dev/zero > docs/logo.bin',
    },
    {
      write: {
        'src/client.js': '// Talks to the shop.\nexports.token = process.env.SHOP_TOKEN;\n',
        'test/prices.test.js': TESTS + EMPTY + COUNTS,
      },
      hold: 'second',
    },
  ],
  review: [
    { report: 'verdict: pass\n\n## Summary\nIt counts.\n\n## Findings\n- src/prices.js:66 takes a count for granted.' },
  ],
  token: TOKEN,
};

/** The page as it stands passes axe and fits the window: dark at 390 px, and then light at the width that it had. */
export async function expectAccessible(page) {
  for (const [colorScheme, viewport] of [
    ['dark', { width: 390, height: 800 }],
    ['light', page.viewportSize()],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    expect(await violations(page), colorScheme).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(viewport.width);
  }
}

/** A control plane whose worker is the Jules emulator. */
export async function withJules(script) {
  const jules = await startJules({ script });
  onTestFinished(() => jules.close());
  const box = sandbox(jules.env);
  box.profile({ worker: 'jules' });
  const repo = box.repo(NODE_PROJECT);
  jules.host(box, repo);
  const revisePlan = (title) =>
    jules.sessions[0].add('agent', { planGenerated: { plan: { id: title, steps: [{ id: 's', title, index: 0 }] } } });
  return { jules, box, repo, revisePlan, server: await box.connect() };
}
