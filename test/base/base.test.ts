import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { ago, formatDuration } from '../../src/base/duration.ts';
import { LineSplitter } from '../../src/base/lines.ts';
import { markdownFence, markdownItems, markdownText } from '../../src/base/markdown.ts';
import { redact, registerSecrets, secretsOf } from '../../src/base/redact.ts';
import { printable } from '../../src/base/text.ts';

const SEEDED = { seed: 7, numRuns: 200 };

test('lines come out the same however the stream is cut, and an overlong one keeps only its ends', () => {
  const bytes = Buffer.from(`é😀\r\n\nstart${'x'.repeat(3000)}end\nlast`);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 4000 }), (size) => {
      const seen = [];
      const lines = new LineSplitter(1000, {
        line: (text) => seen.push(text),
        overlong: (head, tail, length) => seen.push([head.slice(0, 5), tail.slice(-3), length]),
      });
      for (let start = 0; start < bytes.length; start += size) lines.push(bytes.subarray(start, start + size));
      lines.flush();
      expect(seen).toEqual(['é😀', '', ['start', 'end', 3008], 'last']);
    }),
    SEEDED,
  );
});

test('foreign text stays text in Markdown', () => {
  const pieces = ['\n', '\r', '```', '````', '# ', '<img src=x>', '[a](b)', '*', '_', '`', '\\', ' ', 'a'];
  const types = (nodes) => nodes.map(({ type }) => type);
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces)), (parts) => {
      const text = `x${parts.join('')}`;
      const { children } = fromMarkdown(
        `# ${markdownText(text)}\n\n${markdownFence(text)}\n\n${markdownItems([text])}\n\n## End`,
      );
      expect(types(children)).toEqual(['heading', 'code', 'code', 'heading']);
      expect(types(children[0].children)).toEqual(['text']);
    }),
    SEEDED,
  );
});

test('control sequences do not survive', () => {
  expect(printable('\x1b[31mred\x1b]0;title\x07\u009b2J\u202e\0 a\tb\r\n')).toBe('red a\tb\n');
});

test('secrets are redacted by value and by shape, and ordinary text is left alone', () => {
  registerSecrets(['quoted"secret"value', '/home/someone/a-path', 'short']);
  const secrets = [
    JSON.stringify('quoted"secret"value').slice(1, -1),
    `sk-ant-${'a1'.repeat(20)}`,
    `AIza${'B'.repeat(35)}`,
    `${'-----BEGIN'} RSA PRIVATE KEY-----\nMIIEabc\n-----END RSA PRIVATE KEY-----`,
  ];
  expect(secrets.map(redact)).toEqual(secrets.map(() => '[REDACTED]'));
  expect(redact('postgres://app:hunter2@db/x')).toBe('postgres://app:[REDACTED]@db/x');
  expect(redact('http://me:at@home@proxy:3128')).toBe('http://me:[REDACTED]@proxy:3128');
  expect(redact('Open https://accounts.google.com/o/oauth2/auth?state=abc now')).not.toContain('abc');
  const ordinary = 'task-0123456789 in /home/someone/a-path is short: https://example.com:8080/a?b=c';
  expect(redact(ordinary)).toBe(ordinary);
});

test.each([
  ['http://me:a/long@word@proxy:3128', 'a/long@word'],
  ['me:a-long-word@proxy:3128', 'a-long-word'],
  ['http://someone@proxy:3128', undefined],
  ['proxy:3128', undefined],
])('the password in the proxy address %s is %s', (address, password) => {
  expect(secretsOf({ https_proxy: address })).toEqual([password]);
});

test('a duration has its two largest units, and one that is negative or unknown is zero', () => {
  const spans = [340, 2540, 12_900, 80_000, 7_200_000, 93_784_000, -5, Number.NaN];
  expect(spans.map(formatDuration)).toEqual(['340ms', '2.5s', '12s', '1m 20s', '2h', '1d 2h', '0ms', '0ms']);
  const now = Date.parse('2026-01-04T00:00:00Z');
  const times = ['2026-01-03T23:59:30Z', '2026-01-03T23:54:10Z', '2026-01-01T00:00:00Z', 'soon', null];
  expect(times.map((time) => ago(time, now))).toEqual(['just now', '5m ago', '3d ago', '', '']);
});
