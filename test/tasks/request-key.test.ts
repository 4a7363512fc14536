import { expect, test } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { controlPlane } from '../support/tasks.ts';

test('a requestKey stands for one request, in every tool and while its job still runs', async () => {
  const { box, repo, server } = await controlPlane(sandbox(), { work: [{ hold: 'forever' }] });
  const requests = {
    task_delegate: [
      { goal: 'Goal A' },
      [
        { goal: 'Goal B' },
        { acceptanceCriteria: ['More'] },
        { files: ['sum.js'] },
        { mayChangeTests: ['test/*'] },
        { verifier: 'reviewer' },
      ],
    ],
    task_verify: [
      { goal: 'Goal A' },
      [{ goal: 'Goal B' }, { ref: 'main' }, { suite: 'other' }, { verifier: 'reviewer' }],
    ],
    create_antigravity_handoff: [
      { title: 'Review', objective: 'Goal A' },
      [{ objective: 'Goal B' }, { context: 'More' }, { sourceJobId: 'task-other' }],
    ],
  };
  for (const [tool, [request, changes]] of Object.entries(requests)) {
    const args = { ...request, repoPath: repo, requestKey: tool };
    const create = () => server.call(tool, args).then(({ job, handoff }) => (job ?? handoff).id);
    expect(await create()).toBe(await create());
    const otherTools = Object.keys(requests).slice(0, Object.keys(requests).indexOf(tool));
    for (const change of [...changes, ...otherTools.map((requestKey) => ({ requestKey }))]) {
      expect([tool, change, (await server.fail(tool, { ...args, ...change })).code]).toEqual([
        tool,
        change,
        'request_key_reused',
      ]);
    }
  }
  writeFiles(repo, { 'sum.js': '// edited since' });
  const edited = await server.fail('task_verify', { goal: 'Goal A', repoPath: repo, requestKey: 'task_verify' });
  expect(edited.code).toBe('request_key_reused');

  const refused = await box.cli(['delegate', 'Goal B', '--request-key', 'task_delegate'], { cwd: repo });
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('This --request-key belongs to') });

  const race = (goal) => server.raw('task_delegate', { goal, repoPath: repo, requestKey: 'raced' });
  const answers = await Promise.all(['Goal C', 'Goal D'].map(race));
  expect(answers.map(({ structuredContent }) => structuredContent.code ?? 'started').sort()).toEqual([
    'request_key_reused',
    'started',
  ]);
});
