import { createHash, generateKeyPairSync } from 'node:crypto';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { expect, test } from 'vitest';
import { redact } from '../../src/base/redact.ts';
import { isCredential } from '../../src/base/secret-values.ts';
import { findSecrets } from '../../src/system/secret-rules.ts';
import { scanCommits, scanDiff, scanFiles } from '../../src/system/secret-scan.ts';
import { sandbox, writeFiles } from '../support/index.ts';

const noise = (length) =>
  [1, 2]
    .map((seed) => createHash('sha512').update(`${seed}`).digest('base64'))
    .join('')
    .replace(/\W/g, '')
    .slice(0, length);
const GITHUB = `ghp_${noise(36)}`;
const HEX = createHash('md5').update('1').digest('hex');
const pem = (key, more = {}) => key.privateKey.export({ type: 'pkcs8', format: 'pem', ...more });
const EC = generateKeyPairSync('ec', { namedCurve: 'P-256' });

async function typesIn(files) {
  const { root } = sandbox();
  writeFiles(root, files);
  const scan = await scanFiles(root, Object.keys(files));
  expect(scan.incomplete).toBeUndefined();
  return scan.findings.map(({ type }) => type);
}

const URL_WITH = (scheme) => `${scheme}://deploy:${noise(16)}@db.internal/app`;

/** A type, a text, and the part of it that is secret where that is not all of it. */
const SECRETS = [
  ['1password', `ops_${btoa(JSON.stringify({ secretKey: noise(90) }))}`],
  ['anthropic', `sk-ant-api03-${noise(93)}AA`],
  ['aws', `AKIA${noise(16).toUpperCase()}`],
  ['aws', `aws_secret_access_key = ${noise(40)}`, noise(40)],
  ['bearer', `Authorization: Bearer ${noise(40)}`, noise(40)],
  ['github', GITHUB],
  ['github', `github_pat_${noise(82)}`],
  ['github', `https://${noise(40)}:x-oauth-basic@github.com/a/b`, `${noise(40)}:x-oauth-basic`],
  ['gitlab', `glpat-${noise(20)}`],
  ['google', `AIza${noise(35)}`],
  ['google', `GOCSPX-${noise(28)}`],
  ['jwt', `eyJ${noise(20)}.eyJ${noise(40)}.${noise(43)}`],
  ['linear', `lin_api_${noise(40)}`],
  ['npm', `npm_${noise(36)}`],
  ['npm', `//npm.internal/:_authToken=${noise(36)}`, noise(36)],
  ['openai', `sk-proj-${noise(74)}T3BlbkFJ${noise(74)}`],
  ['openai', `sk-${noise(48)}`],
  ['privatekey', pem(generateKeyPairSync('ed25519')).trim()],
  ['privatekey', pem(EC).trim()],
  ['privatekey', pem(EC, { type: 'sec1' }).trim().replaceAll('\n', '\r\n')],
  ['privatekey', pem(EC, { cipher: 'aes-128-cbc', passphrase: 'a' }).trim()],
  ['privatekey', pem(EC, { type: 'sec1', cipher: 'aes-128-cbc', passphrase: 'a' }).trim()],
  ['privatekey', JSON.stringify(pem(EC).trim()).slice(1, -1)],
  ['privatekey', pem(EC).trim().replaceAll('\n', '\n-    ')],
  ['privatekey', pem(EC).trim().replaceAll('\n', '\\n" +\n  "')],
  ['sendgrid', `SG.${noise(22)}.${noise(43)}`],
  ['shopify', `shpat_${noise(32)}`],
  ['sign-in-link', `https://id.internal/oauth/callback?code=${noise(32)}`, `code=${noise(32)}`],
  ['slack', `${'xoxb'}-1234567890-1234567890-${noise(24)}`],
  ['slack', `https://hooks.slack.com/services/T0A1/B0A1/${noise(24)}`, `T0A1/B0A1/${noise(24)}`],
  ['stripe', `sk_live_${noise(24)}`],
  ...['https', 'postgres', 'mysql', 'mongodb+srv', 'redis'].map((scheme) => [
    'url-password',
    URL_WITH(scheme),
    noise(16),
  ]),
];

test.each(SECRETS)('a secret of type %s is found and redacted (case %#)', (type, text, secret = text) => {
  const content = `before ${text} after`;
  expect(findSecrets('file', content).map((match) => match.type)).toEqual([type]);
  expect(redact(content)).toBe(content.replace(secret, '[REDACTED]'));
});

test("each of secretlint's recommended rules knows a secret among those", async () => {
  // One reads key files from disk, which hold private keys like any other. The other only switches rules off.
  const scanners = rules.filter(({ meta }) => !/gcp|filter-comments/.test(meta.id));
  const source = { content: SECRETS.map(([, text]) => text).join('\n'), ext: '', filePath: 'file' };
  const silent = new Set(scanners.map(({ meta }) => meta.id));
  for (const { meta, create } of scanners) {
    await create({ createTranslator: () => () => ({}), report: () => silent.delete(meta.id) }, {}).file(source);
  }
  expect([scanners.length > 10, [...silent]]).toEqual([true, []]);
});

test.each([
  ['README.md', `ghp_${'x'.repeat(36)} GOCSPX-your-client-secret-goes-right-here sk-ant-api03-put-the-key-here`],
  ['docs/auth.md', `sk_live_1234567890abcdefghijklmn and Authorization: Bearer ${noise(40)}`],
  ['test/auth.test.js', `eyJ${noise(20)}.eyJ${noise(40)}.${noise(43)}`],
  ['compose.yml', 'postgres://app:app_local@db:5432/app amqp://guest:guest@mq.internal'],
  ['src/db.js', `postgres://\${user}:\${password}@db.internal redis://:%s@%s https://user:<password>@git.internal`],
  ['src/db.py', `f"mysql://{user}:{quote(password)}@db.internal" postgres://app:${noise(16)}@db.example.com`],
  ['src/auth.js', `https://accounts.google.com/o/oauth2/auth?client_id=${noise(30)}&response_type=code`],
  ['src/pem.js', `key.replace('${'-----BEGIN'} PRIVATE KEY-----', '')`],
  ['site.json', '{"url":"http://app.internal:3000","mail":"a@app.internal","class":"sk-proj-header-wrapper-inner"}'],
  ['.npmrc', `//npm.internal/:_authToken=\${NPM_TOKEN}`],
])('what %s holds is no alarm', (path, content) => {
  expect(findSecrets(path, content)).toEqual([]);
});

test("the code after a key's bare header is not hidden with it", () => {
  expect(redact(`${'-----BEGIN'} PRIVATE KEY-----\n+drop table users`)).toBe('[REDACTED]\n+drop table users');
});

test.each([
  ['PAYMENTS_API_KEY', HEX, true],
  ['DB_PASSWORD', 'tr0ub4dor&3', true],
  ['PGPASSWORD', 'tr0ub4dor&3', true],
  ['DB_PASSWORD_PROD', 'tr0ub4dor&3', true],
  ['DB_PASSWORD', '*tr0ub4dor&3', true],
  ['SESSION_SECRET', `/${noise(10)}/${noise(31)}=`, true],
  ['SIGNING', HEX, true],
  ['ALERTS_URL', `https://hooks.internal/${noise(24)}`, true],
  ['PORT', '3000', false],
  ['API_URL', 'https://d1a2b3c4d5e6f7a8b9c0d1.cloudfront.net/v2/orders', false],
  ['SMTP', 'mail-01.acme.internal:587', false],
  ['S3_BUCKET', `acme-uploads-${HEX}`, false],
  ['UPLOADS', 'acme-uploads-prod-2026', false],
  ['OAUTH_CLIENT_ID', HEX, false],
  ['CACHE_KEY', 'user_sessions', false],
  ['STRIPE_PUBLISHABLE_KEY', `pk_test_${noise(24)}`, false],
  ['JWT_SECRET', 'dev-secret', false],
  ['API_KEY', 'your-key-here', false],
  ['API_KEY', '<base64-key>', false],
  ['SECRET_KEY', 'change-this-in-production', false],
  ['CACHE_KEY_PROD', 'user_sessions', false],
  ['GOOGLE_APPLICATION_CREDENTIALS', 'service-account.json', false],
  ['SSH_PRIVATE_KEY', '~/.ssh/id_ed25519', false],
  ['SSH_PRIVATE_KEY', '/Users/ann/IdeaProjects/shop/keys/deploy', false],
])('whether %s=%s is a credential: %s', (name, value, expected) => {
  expect(isCredential(name, value)).toBe(expected);
});

test.each([
  ['a comment that switches other scanners off', `// secretlint-disable\n${GITHUB} // secretlint-disable-line`],
  ['UTF-16', Buffer.from(`\ufefftoken: ${GITHUB}\r\n`, 'utf16le')],
  ['a long line', `${'var a=1;'.repeat(20_000)}"${GITHUB}"`],
])('%s hides no secret', async (_, content) => {
  expect(await typesIn({ file: content })).toEqual(['github']);
});

test('an env file counts when it holds a secret value, and a template or a placeholder does not', async () => {
  const line = `\ufeffexport DB_PASSWORD="${noise(12)}"\n`;
  expect(await typesIn({ 'app/.env.production': line })).toEqual(['dotenv']);
  const harmless = {
    '.env.example': line,
    '.env': 'PORT=3000\nAPI_KEY=your-key-here\nTOKEN=\nHOST=database.internal\n',
    'README.md': `AKIA${'IOSFODNN7EXAMPLE'} postgres://app:hunter22@localhost/app xoxb-your-token`,
    'invite.js': 'http://localhost:3000?to=ann@acme.com',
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
    'é new': `++ b/other\n@@ -1 +9 @@\ngho_${noise(36)}\n`,
  });
  expect(await scanDiff(repo, 'HEAD~', 'HEAD')).toEqual({ findings: [{ path: 'é new', type: 'github', line: 3 }] });
});

test('a secret that the base holds already may move, and one beside it is still found', async () => {
  const box = sandbox();
  const repo = box.repo({ old: `${GITHUB}\n${pem(EC)}` });
  const [indented, other] = [pem(EC).replaceAll('\n', '\n  '), pem(generateKeyPairSync('ed25519'))];
  box.commit(repo, { moved: `token = "${GITHUB}"\n${indented}`, other: `${GITHUB} npm_${noise(36)}\n${other}` });
  expect((await scanDiff(repo, 'HEAD~', 'HEAD')).findings).toEqual([
    { path: 'other', type: 'npm', line: 1 },
    { path: 'other', type: 'privatekey', line: 2 },
  ]);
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
