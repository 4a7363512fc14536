import { connect, MemorySessionStorage, MemoryStorage } from '@google/jules-sdk';
import { expect, test } from 'vitest';
import { until } from '../../support/index.ts';
import { withJules } from './support.ts';

// Google's own client is the check that the emulator speaks the API, and not merely our reading of it.
function officialClient(jules, apiKey = jules.apiKey) {
  return connect({
    apiKey,
    baseUrl: jules.url,
    config: { pollingIntervalMs: 5, rateLimitRetry: { maxRetryTimeMs: 1000, baseDelayMs: 1, maxDelayMs: 5 } },
    storageFactory: { activity: () => new MemoryStorage(), session: () => new MemorySessionStorage() },
  });
}

test('the official SDK takes a session from its plan, through a question, to a patch and a pull request', async () => {
  const { jules, box } = await withJules({
    rounds: [{ question: 'Which?', chatter: 60, files: { 'a.txt': 'new\n' } }],
  });
  const repo = box.repo({ 'a.txt': 'old\n' });
  jules.host(box, repo);
  const sdk = officialClient(jules);
  const session = await sdk.session({ prompt: 'Fix', source: { github: 'acme/app', baseBranch: 'main' } });
  await session.waitFor('awaitingPlanApproval');
  await session.approve();
  await until(() => jules.sessions[0].state === 'AWAITING_USER_FEEDBACK');
  await session.send('That one');
  const outcome = await session.result();

  expect(outcome.pullRequest.url).toBe('https://github.com/acme/app/pull/1');
  expect(outcome.changeSet().gitPatch.baseCommitId).toBe(box.git(repo, 'rev-parse', 'HEAD'));
  expect(outcome.changeSet().parsed().files).toMatchObject([{ path: 'a.txt', additions: 1, deletions: 1 }]);
  const types = [];
  for await (const activity of session.history()) types.push(activity.type);
  expect(types).toHaveLength(jules.sessions[0].activities.length);
  expect([...new Set(types)]).toEqual([
    'planGenerated',
    'planApproved',
    'agentMessaged',
    'userMessaged',
    'progressUpdated',
    'sessionCompleted',
  ]);
});

test('the official SDK pages, archives, and is refused with a wrong key', async () => {
  const { jules, session } = await withJules();
  for (let index = 0; index < 101; index++) jules.addSource({ fullName: `acme/app${index}` });
  const [first, second, third] = [await session(), await session(), await session()];
  const sdk = officialClient(jules);
  await sdk.session(second.id).archive();
  const [sources, ids] = [[], []];
  for await (const source of sdk.sources()) sources.push(source.githubRepo.repo);
  for await (const { id } of sdk.sessions({ pageSize: 1 })) ids.push(id);
  expect([new Set(sources).size, ids]).toEqual([101, [third.id, first.id]]);
  await expect(officialClient(jules, 'wrong').session({ prompt: 'x' })).rejects.toMatchObject({ status: 403 });
});

test.each([
  [{ prompt: 'x', automationMode: 'MANUAL' }, 'session.automation_mode'],
  [{ prompt: 'x', requestId: '1' }, 'requestId'],
  [{ title: 'x' }, 'session.prompt'],
])('the emulator refuses %j', async (body, field) => {
  const { jules } = await withJules();
  const request = { method: 'POST', headers: { 'x-goog-api-key': jules.apiKey }, body: JSON.stringify(body) };
  const { error } = await (await fetch(`${jules.url}/sessions`, request)).json();
  expect(error).toMatchObject({ code: 400, details: [{ fieldViolations: [{ field }] }] });
});
