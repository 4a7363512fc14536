import { expect, onTestFinished, test } from 'vitest';
import { cursorCloudProvider } from '../../src/providers/cursor-cloud/provider.ts';
import { startCursor } from '../fakes/cloud/cursor.ts';
import { sandbox } from '../support/index.ts';

test('a short Retry-After is waited out, and a long one says when the limit ends', async () => {
  const service = await startCursor();
  onTestFinished(() => service.close());
  const box = sandbox(service.env);
  const { url } = service.host(box, box.repo({ 'a.txt': 'a' }));
  const work = { config: {}, title: 'T', prompt: 'P', base: 'main', remote: { url } };
  const start = (key, fault) => {
    service.fault({ on: 'create', status: 429, code: 'rate_limit_exceeded', ...fault });
    return cursorCloudProvider
      .start({ ...work, key }, box.runtime(), new AbortController().signal)
      .catch((error) => error);
  };

  const before = Date.now();
  const { code, limit } = await start('long', { headers: { 'retry-after': '7200' } });
  expect(code).toBe('quota');
  expect(Date.parse(limit.resetsAt) - 7_200_000).toSatisfy((asked) => asked >= before && asked <= Date.now());
  expect(await start('unpaid', { status: 403, code: 'plan_required' })).toMatchObject({
    code: 'quota',
    limit: { isOutOfCredit: true },
  });
  expect(await start('short', { headers: { 'retry-after': '0' } })).toMatchObject({ id: service.sessions[0]?.id });
  expect(service.sessions).toHaveLength(1);
});
