import { expect, test } from 'vitest';
import { CallFailure } from '../../src/providers/cloud/http.ts';
import { sendOnce } from '../../src/providers/cloud/send-once.ts';
import { sandbox } from '../support/index.ts';

test('a request that shows late is not forgotten because its repeat was refused', async () => {
  const connection = { timeoutMs: 1000, pauseMs: 1, signal: new AbortController().signal };
  const { artifacts } = sandbox().runtime();
  const answers = [
    new CallFailure('unavailable', 'Lost.', 'unknown'),
    new CallFailure('unavailable', 'Busy.', 'refused'),
  ];
  const action = {
    key: 'key',
    scope: 'message',
    async send() {
      if (answers.length === 0) return 'a second run';
      throw answers.shift();
    },
    find: async () => (answers.length === 0 ? 'the first run' : undefined),
  };
  await expect(sendOnce(connection, artifacts, action)).rejects.toThrow('Busy.');
  expect((await sendOnce(connection, artifacts, action)).result).toBe('the first run');
});
