import { expect, test } from 'vitest';
import { withRetries } from '../../src/scheduler/retry.ts';

function failingWith(...codes) {
  return async () => {
    if (codes.length === 0) return 'done';
    throw Object.assign(new Error('failed'), { code: codes.shift() });
  };
}

test.concurrent('waiting for room uses up none of the tries that other failures get', async () => {
  expect(await withRetries({ log() {} }, failingWith('ENOSPC', 'ENOSPC', 'ENOSPC', 'EIO'))).toBe('done');
});

test.concurrent('the third failure of another kind is final', async () => {
  await expect(withRetries({ log() {} }, failingWith('EIO', 'EIO', 'EIO'))).rejects.toMatchObject({ code: 'EIO' });
});
