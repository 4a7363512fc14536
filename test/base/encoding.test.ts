import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeText, encodeLike } from '../../src/base/encoding.ts';
import { sandbox, writeFiles } from '../support/index.ts';

/** Written out, so that the test does not rely on the library that it checks. */
const BEYOND_LATIN_1 = { '€': '\x80', '„': '\x84', '’': '\x92', '“': '\x93', '”': '\x94' };
const windows1252 = (text) =>
  Buffer.from(
    text.replace(/[€„’“”]/g, (each) => BEYOND_LATIN_1[each]),
    'latin1',
  );
const WORDS = '“Zoë’s” „Spaß“ for 5 €';

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-8 with a BOM', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['big-endian UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['Windows-1252', windows1252],
])('a file in %s is read, and stays in it when edited', (_title, save) => {
  expect(decodeText(save(`${WORDS}\r\n`))).toBe(`${WORDS}\r\n`);
  expect(encodeLike(save(WORDS), `€ ${WORDS}`)).toEqual(save(`€ ${WORDS}`));
});

test('whatever a file without a BOM holds, an edit keeps its bytes', () => {
  const property = fc.property(fc.uint8Array(), (rest) => {
    const bytes = Buffer.from([0x23, ...rest]);
    expect(encodeLike(bytes, `${decodeText(bytes)}!`)).toEqual(Buffer.from([...bytes, 0x21]));
  });
  fc.assert(property, { seed: 3 });
});

test('an edit that would lose a character or a byte is refused', () => {
  expect(encodeLike(windows1252(WORDS), '烤箱')).toBeUndefined();
  expect(encodeLike(Buffer.from([...Buffer.from('\ufeffé'), 0xff]), 'a')).toBeUndefined();
});

describe('the euro sign and curly quotes of Windows-1252 survive', () => {
  test('in a plan that is read and edited', async () => {
    const box = sandbox();
    const plan = (tick) => windows1252(`## Phase 1: ${WORDS}\r\n\r\n- [${tick}] Pay 5 €\r\n`);
    const cwd = box.repo({ 'PHASES.md': plan(' ') });
    expect((await box.cli(['phases', 'status'], { cwd })).stdout).toContain(WORDS);
    await box.cli(['phases', 'tick', '1', '1'], { cwd, reject: true });
    expect(readFileSync(join(cwd, 'PHASES.md'))).toEqual(plan('x'));
  });

  test('in a model that is queried and renamed in', async () => {
    const box = sandbox();
    const model = (name) => windows1252(`part def '${name}' { doc /* ${WORDS} */ }\r\n`);
    writeFiles(box.root, { 'model/a.sysml': model('5 €') });
    const server = await box.connect('sysmledgraph');
    await server.call('indexDbGraph', { paths: [join(box.root, 'model')] });
    expect(JSON.stringify(await server.call('context', { name: "'5 €'" }))).toContain(WORDS);
    await server.call('rename', { symbol: "'5 €'", newName: '“6 €”', dry_run: false });
    expect(readFileSync(join(box.root, 'model/a.sysml'))).toEqual(model('“6 €”'));
  });
});
