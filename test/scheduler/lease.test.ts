import { hostname } from 'node:os';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { isHeld, killOwner, leaseFor } from '../../src/scheduler/lease.ts';
import { mayStart } from '../../src/scheduler/queue.ts';
import { identify } from '../../src/system/process-table.ts';
import { withHandoff } from '../handoffs/support.ts';
import { killSupervisor, sandbox, until } from '../support/index.ts';
import { released } from '../support/tasks.ts';

const [PAST, FUTURE] = ['2000-01-01T00:00:00.000Z', '2999-01-01T00:00:00.000Z'];
const ELSEWHERE = `not-${hostname()}`;

/** A handoff whose agent is at work, and a way to change its lease. */
async function atWork() {
  const context = await withHandoff([{ holdUntil: 'go' }, { report: {} }]);
  const { box, handoff } = context;
  await context.run();
  await until(() => context.launches().length === 1);
  const changeLease = (fields) =>
    box.runtime().store.update(handoff.id, ({ supervision }) => ({
      supervision: { ...supervision, owner: { ...supervision.owner, ...fields } },
    }));
  return { ...context, changeLease, lease: () => box.ledger().handoffs[0].supervision.owner };
}

test.each([
  ['alive', hostname(), PAST, true],
  ['alive', ELSEWHERE, PAST, true],
  ['gone', hostname(), FUTURE, false],
  ['gone', undefined, undefined, false],
  ['gone', ELSEWHERE, FUTURE, true],
  ['gone', ELSEWHERE, PAST, false],
  ['gone', ELSEWHERE, 'no date', false],
])(
  'a process that is %s here, with the host %s and the expiry %s: held is %s',
  async (state, host, expiresAt, held) => {
    const owner = state === 'alive' ? await identify(process.pid) : { pid: process.pid, started: 'earlier' };
    expect(await isHeld({ ...owner, host, expiresAt })).toBe(held);
  },
);

test('a lease that is renewed after it was found expired is not taken over', () => {
  const expired = { pid: 1, started: 'then', host: ELSEWHERE, expiresAt: PAST };
  const mayReplace = (owner) => mayStart({ supervision: { owner } }, [], expired);
  expect([mayReplace(expired), mayReplace({ ...expired, expiresAt: FUTURE })]).toEqual([true, false]);
});

test('a supervisor renews a lease that runs out, under the name that its host has now', async () => {
  const { lease, changeLease } = await atWork();
  const { pid } = lease();
  await changeLease({ host: ELSEWHERE, expiresAt: PAST });
  await until(() => lease().expiresAt !== PAST);
  expect(lease()).toMatchObject({ pid, host: hostname() });
  expect(Date.parse(lease().expiresAt)).toBeGreaterThan(Date.now());
});

test("another host's job is left alone until its lease expires", async () => {
  const { box, agy, handoff, get, lease, changeLease, launches } = await atWork();
  await killSupervisor(box, handoff.id);
  const { supervision } = await changeLease({ host: ELSEWHERE });
  await get();
  expect(lease()).toEqual(supervision.owner);

  await changeLease({ expiresAt: PAST });
  await get();
  expect(lease().host).toBe(hostname());
  agy.release('go');
  expect([(await released(box, handoff.id)).status, launches().length]).toEqual(['COMPLETED', 1]);
});

test("an owner is killed only if it is that very process, and not another host's with the same pid", async () => {
  const { env } = sandbox();
  const start = () => execa(process.execPath, ['-e', 'process.stdin.resume()'], { env, reject: false });
  const [ours, stranger] = [start(), start()];
  await killOwner(leaseFor(await identify(ours.pid)));
  await killOwner({ pid: stranger.pid, started: 'over there', host: ELSEWHERE, expiresAt: FUTURE });
  stranger.stdin.end();
  expect([(await ours).failed, (await stranger).exitCode]).toEqual([true, 0]);
});
