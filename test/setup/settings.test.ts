import { lstatSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { stringify } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { edited, readSettings, updateSettings } from '../../src/setup/settings/file.ts';
import { jsonc } from '../../src/setup/settings/jsonc.ts';
import { toml } from '../../src/setup/settings/toml.ts';
import { isTable, withValue } from '../../src/setup/settings/tree.ts';
import { sandbox, writeFiles } from '../support/index.ts';

async function set(path, text, key, value) {
  const settings = await (path.endsWith('.toml') ? toml : jsonc).parse(text.replace(/^\ufeff/, ''));
  return edited({ path, bytes: Buffer.from(text), settings }, withValue(settings, key, value));
}

describe('TOML', () => {
  const server = ['mcp_servers', 'ours'];

  test.each([
    ['nothing', ''],
    ['comments and other servers', '# top\nmodel = "x" # why\n\n[mcp_servers.other]\ncommand = "o"\n# last\n'],
    ['a BOM and CRLF', '\ufeffmodel = "x"\r\n\r\n[tui]\r\ntheme = "dark"\r\n'],
    ['a header inside a string', 'notes = """\n[mcp_servers.ours]\ncommand = "no" # "\n"""\nraw = \'C:\\\'\n'],
    ['dotted keys', 'mcp_servers.other.command = "o"\n'],
    ['tables in a list, a date and a huge number', '[[rules]]\nat = 2020-01-01\nid = 9223372036854775807\n[[rules]]\n'],
  ])('adding a server to %s and removing it gives the same bytes back', async (_, text) => {
    const added = await set('c.toml', text, server, { command: 'C:\\a "b"', env: { A: '1' } });
    expect(added.startsWith(text)).toBe(true);
    expect(added).toMatch(/\[mcp_servers\.ours\]\r?\ncommand = "C:\\\\a \\"b\\""\r?\nenv = \{ A = "1" \}/);
    expect(/(?<!\r)\n/.test(added)).toBe(!text.includes('\r'));
    expect(await set('c.toml', added, server, undefined)).toBe(text);
  });

  test.each([
    [
      '[ mcp_servers."ours" ] # mine\ncommand = \'old\' # note\n\n[mcp_servers.ours.env]\nA = "1"',
      '[ mcp_servers."ours" ] # mine\ncommand = "new" # note\n\n[mcp_servers.ours.env]\nA = "1"\nB = "2"\n',
    ],
    [
      '[mcp_servers]\nours = { command = "old", env = { A = "1" } } # note\n',
      '[mcp_servers]\nours = { command = "new", env = { A = "1", B = "2" } } # note\n',
    ],
    [
      'mcp_servers.ours.env.A = "1"\n[tui]\n',
      'mcp_servers.ours.env.A = "1"\nmcp_servers.ours.command = "new"\nmcp_servers.ours.env.B = "2"\n[tui]\n',
    ],
  ])('an entry is changed in the form that it was written in: %j', async (before, after) => {
    const changed = await set('c.toml', before, server, { command: 'new', env: { A: '1', B: '2' } });
    expect(changed.split('\n').sort()).toEqual(after.split('\n').sort());
  });

  test('a list that grows keeps its comments', async () => {
    expect(await set('c.toml', 'names = [\n  "A", # first\n]\n', ['names'], ['A', 'B'])).toBe(
      'names = [\n  "A", "B", # first\n]\n',
    );
  });

  test('an inline table with comments is left alone, since they would be lost', async () => {
    const text = 'mcp_servers = { other = { args = [\n  "a", # why\n] } }\n';
    await expect(set('c.toml', text, server, { command: 'new' })).rejects.toThrow('cannot edit safely');
  });
});

describe('JSON with comments', () => {
  test.each([
    ['an empty object', '{\n  "servers": {}\n}\n'],
    ['a comment after the last value', '{\n  "servers": {\n    "a": 1 // why\n  }\n}\n'],
    ['a comment alone', '{\n  "servers": {\n    // none yet\n  }\n}\n'],
    ['trailing commas, tabs, a BOM and CRLF', '\ufeff{\r\n\t"servers": {\r\n\t\t"a": "//", /* , */\r\n\t},\r\n}'],
    ['one line', '{"servers":{"a":1}}'],
  ])('adding to %s and removing again gives the same bytes back', async (_, text) => {
    const added = await set('c.json', text, ['servers', 'ours'], { args: ['x'] });
    expect(added).toContain('"ours": {');
    expect(await set('c.json', added, ['servers', 'ours'], undefined)).toBe(text);
  });

  test('the comments on both sides of a removed value stay', async () => {
    const text = '{\n  "a": 1, // of a\n  "ours": 2,\n  // of b\n  "b": 3\n}';
    expect(await set('c.json', text, ['ours'], undefined)).toBe('{\n  "a": 1, // of a\n  // of b\n  "b": 3\n}');
  });

  test("a pasted picture in Claude Code's history does not stand in the way", async () => {
    const picture = `{"picture": "${'A'.repeat(12_000_000)}"`;
    expect((await set('c.json', `${picture}}`, ['a'], 1)).slice(picture.length)).toBe(', "a": 1}');
  });

  test.each([
    ['damaged UTF-8', Buffer.concat([Buffer.from('{} // é '), Buffer.from([0xff])])],
    ['Latin-1', Buffer.from('{} // é', 'latin1')],
    ['UTF-16', Buffer.from('\ufeff{}', 'utf16le')],
  ])('a file in %s is refused, not saved in another encoding', async (_, bytes) => {
    await expect(edited({ path: 'c.json', bytes, settings: {} }, { a: 1 })).rejects.toThrow('not UTF-8');
  });

  test('a file in UTF-16 without a BOM is refused as soon as it is read', async () => {
    const path = join(sandbox().root, 'c.json');
    writeFileSync(path, '{}', 'utf16le');
    await expect(readSettings(path)).rejects.toThrow('line 1, column 2');
  });

  test.each(['', ' \n', '// nothing yet'])('%j counts as an empty object', async (text) => {
    const added = await set('c.json', text, ['a'], 1);
    expect(added.startsWith(text)).toBe(true);
    expect(await jsonc.parse(added)).toEqual({ a: 1 });
  });
});

describe('any two documents', () => {
  const word = fc.constantFrom('a', 'b c', '#', '"', "'", '\\', '[x]', '//', ',', '\n', 'é');
  const table = (value) => fc.dictionary(fc.constantFrom('a', 'b', 'c.d'), value, { noNullPrototype: true });
  const document = table(table(table(fc.oneof(word, fc.boolean(), fc.array(word, { maxLength: 3 }), table(word)))));
  const withComments = (text, mark) => text.replace(/(?<=.)$/gm, ` ${mark} keep`);

  test.each([
    ['c.toml', toml, (value) => withComments(stringify(value), '#')],
    ['c.json', jsonc, (value) => withComments(JSON.stringify(value, null, 2), '//')],
  ])('%s can be edited from one into the other', async (path, format, write) => {
    const filled = (value) =>
      JSON.parse(JSON.stringify(value, (key, each) => (key && isHollow(each) ? undefined : each)));
    const isHollow = (value) => isTable(value) && Object.values(value).every(isHollow);
    await fc.assert(
      fc.asyncProperty(document, document, async (from, to) => {
        const text = write(from);
        const result = await edited({ path, bytes: Buffer.from(text), settings: await format.parse(text) }, to);
        expect(filled(await format.parse(result))).toEqual(filled(to));
      }),
      { seed: 7, numRuns: 60 },
    );
  });
});

test('a damaged file is refused by line, without quoting it', async () => {
  const { root } = sandbox();
  writeFiles(root, { 'c.toml': 'a = 1\nkey = hunter2\n', 'c.json': '[]' });
  const error = await readSettings(join(root, 'c.toml')).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'invalid_client_config', message: expect.stringContaining('line 2') });
  expect(error.message).not.toContain('hunter2');
  await expect(readSettings(join(root, 'c.json'))).rejects.toThrow(/must hold an object/);
});

test('what a client saves during an edit is not lost', async () => {
  const path = join(sandbox().root, 'c.toml');
  writeFileSync(path, 'a = 1\n');
  await updateSettings(path, (bytes) => {
    if (!bytes.includes('b = 2')) writeFileSync(path, 'a = 1\nb = 2\n');
    return `${bytes}c = 3\n`;
  });
  expect(readFileSync(path, 'utf8')).toBe('a = 1\nb = 2\nc = 3\n');
});

test.skipIf(process.platform === 'win32')(
  'a linked file keeps its mode, and stays linked even before it exists',
  async () => {
    const { root } = sandbox();
    const [real, link] = [join(root, 'real.json'), join(root, 'link.json')];
    writeFileSync(real, '{}', { mode: 0o640 });
    symlinkSync(real, link);
    await updateSettings(link, () => '{"a":1}');
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect([readFileSync(real, 'utf8'), statSync(real).mode & 0o777]).toEqual(['{"a":1}', 0o640]);

    rmSync(real);
    await updateSettings(link, () => '{}');
    expect([lstatSync(link).isSymbolicLink(), readFileSync(real, 'utf8')]).toEqual([true, '{}']);
  },
);
