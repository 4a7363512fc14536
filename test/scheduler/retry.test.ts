import { expect, test, vi } from 'vitest';
import { withRetries } from '../../src/scheduler/retry.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));

function failingWith(...codes) {
  return async () => {
    if (codes.length === 0) return 'done';
    throw Object.assign(new Error('failed'), { code: codes.shift() });
  };
}

test('waiting for room uses up none of the tries that other failures get', async () => {
  expect(await withRetries({ log() {} }, failingWith('ENOSPC', 'ENOSPC', 'ENOSPC', 'EIO'))).toBe('done');
});

test('the third failure of another kind is final', async () => {
  await expect(withRetries({ log() {} }, failingWith('EIO', 'EIO', 'EIO'))).rejects.toMatchObject({ code: 'EIO' });
});
