import { createHash, generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { scanCommits, scanDiff, scanFiles } from '../../src/system/secret-scan.ts';
import { sandbox, writeFiles } from '../support/index.ts';

const noise = (length) =>
  [1, 2]
    .map((seed) => createHash('sha512').update(`${seed}`).digest('base64'))
    .join('')
    .replace(/\W/g, '')
    .slice(0, length);
const GITHUB = `ghp_${noise(36)}`;
const pem = (key, more = {}) => key.privateKey.export({ type: 'pkcs8', format: 'pem', ...more });
const EC = generateKeyPairSync('ec', { namedCurve: 'P-256' });

async function typesIn(files) {
  const { root } = sandbox();
  writeFiles(root, files);
  const scan = await scanFiles(root, Object.keys(files));
  expect(scan.incomplete).toBeUndefined();
  return scan.findings.map(({ type }) => type);
}

test.each([
  ['aws', `id = AKIA${noise(16).toUpperCase()}`],
  ['aws', `aws_secret_access_key = ${noise(40)}`],
  ['github', GITHUB],
  ['github', `github_pat_${noise(82)}`],
  ['google', `key=AIza${noise(35)}`],
  ['openai', `sk-proj-${noise(120)}`],
  ['openai', `sk-${noise(48)}`],
  ['anthropic', `sk-ant-api03-${noise(93)}AA`],
  ['slack', `${'xoxb'}-1234567890-1234567890-${noise(24)}`],
  ['database-connection-string', `postgres://app:${noise(16)}@db.internal/app`],
  ['privatekey', pem(generateKeyPairSync('ed25519'))],
  ['privatekey', pem(EC, { type: 'sec1' }).replaceAll('\n', '\r\n')],
  ['privatekey', pem(EC, { cipher: 'aes-128-cbc', passphrase: 'a' })],
  ['privatekey', JSON.stringify({ private_key: pem(EC) })],
  ['github', `// secretlint-disable\n${GITHUB} // secretlint-disable-line`],
  ['github', Buffer.from(`\ufefftoken: ${GITHUB}\r\n`, 'utf16le')],
  ['github', `${'var a=1;'.repeat(20_000)}"${GITHUB}"`],
])('a secret of type %s is found (case %#)', async (type, content) => {
  expect(await typesIn({ file: content })).toEqual([type]);
});

test('an env file counts when it holds a secret value, and a template or a placeholder does not', async () => {
  const line = `\ufeffexport DB_PASSWORD="${noise(12)}"\n`;
  expect(await typesIn({ 'app/.env.production': line })).toEqual(['dotenv']);
  const harmless = {
    '.env.example': line,
    '.env': 'PORT=3000\nAPI_KEY=your-key-here\nTOKEN=\nHOST=database.internal\n',
    'README.md': `AKIA${'IOSFODNN7EXAMPLE'} postgres://app:hunter22@localhost/app xoxb-your-token`,
  };
  expect(await typesIn(harmless)).toEqual([]);
});

test('a key that lies across two windows is found once, on its line', async () => {
  const { root } = sandbox();
  writeFiles(root, { file: `${`${'.'.repeat(79)}\n`.repeat(819)}${pem(EC)}` });
  expect(await scanFiles(root, ['file', 'missing'])).toEqual({
    findings: [{ path: 'file', type: 'privatekey', line: 820 }],
  });
});

test('a diff is scanned for what it adds, whatever attributes and look-alike lines say', async () => {
  const box = sandbox();
  const repo = box.repo({ kept: `${GITHUB}\n`, removed: `a ${GITHUB}\n`, moved: `b ${GITHUB}\n` });
  box.commit(repo, {
    '.gitattributes': '* -diff\n',
    kept: `${GITHUB}\nmore\n`,
    removed: '',
    moved: null,
    'moved here': `b ${GITHUB}\n`,
    'é new': `++ b/other\n@@ -1 +9 @@\n${GITHUB}\n`,
  });
  expect(await scanDiff(repo, 'HEAD~', 'HEAD')).toEqual({ findings: [{ path: 'é new', type: 'github', line: 3 }] });
});

test('commits are scanned with their history, merges and messages', async () => {
  const box = sandbox();
  const repo = box.repo({ first: GITHUB });
  const root = box.git(repo, 'rev-parse', 'HEAD');
  const message = box.commit(repo, { first: null }, `Tidy\n\ndiff --git a/a b/a\n${GITHUB}`);
  box.git(repo, 'checkout', '-b', 'side');
  box.commit(repo, { side: '' });
  box.git(repo, 'checkout', 'main');
  box.git(repo, 'merge', '--no-ff', '--no-commit', 'side');
  const merge = box.commit(repo, { merged: GITHUB });
  const places = async (...revisions) =>
    (await scanCommits(repo, revisions)).findings.map(({ commit, path }) => [commit, path]);
  expect(await places('HEAD')).toEqual([
    [merge, 'merged'],
    [message, '(commit message)'],
    [root, 'first'],
  ]);
  expect(await places('HEAD', '--not', message)).toEqual([[merge, 'merged']]);
});

test('a scan that could not finish says so', async () => {
  const box = sandbox();
  const repo = box.repo({ a: '' });
  expect((await scanCommits(repo, ['no-such-branch'])).incomplete).toContain('no-such-branch');
  writeFiles(repo, { huge: Buffer.alloc(17 * 2 ** 20, '.') });
  expect((await scanFiles(repo, ['huge'])).incomplete).toContain('huge has a line of 17 MiB');
});
