import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { homePaths } from '../../src/base/home.ts';
import { mayStart } from '../../src/scheduler/queue.ts';
import { needsOf, slotQueueOf, whatIsLacking } from '../../src/team/offers.ts';
import { leastBusy } from '../../src/team/placement.ts';
import { repositoryName } from '../../src/team/repositories.ts';
import { viewFrom } from '../../src/team/view.ts';
import { taskRecord } from '../support/records.ts';

const remote = 'git@example.com:acme/app.git';
const agent = (name, more) => ({ name, kind: 'command', env: [], ...more });
const offer = (names, more) => ({
  ...{ slots: 2, repositories: ['example.com/acme/app'], providers: names.map((name) => agent(name)) },
  ...more,
});

describe("a repository's name", () => {
  test.each([
    remote,
    'https://example.com/acme/app',
    'https://someone:token@Example.com/Acme/App.git/',
    'ssh://git@example.com:2222/acme/app.git',
    'example.com:/acme/app',
  ])('is the same for %s', (url) => expect(repositoryName(url)).toBe('example.com/acme/app'));

  test.each(['ext::sh -c true', '--upload-pack=true', '-oProxyCommand=true:x', 'helper://example.com/a', 'app', ''])(
    'is refused for %j, which git could take as a command',
    (url) => expect(repositoryName(url)).toBeUndefined(),
  );

  test('never leads out of the folder of mirrors, or into a git directory', () => {
    expect(repositoryName('https://example.com/../.git/a.b')).toBe('example.com/%2e%2e/%2egit/a.b');
  });
});

describe('who can take a task', () => {
  const task = taskRecord('a', { remote, worker: agent('Writer'), verifier: agent('reader'), supervision: {} });

  test.each([
    [[], 'No runner is connected.'],
    [[offer(['writer', 'reader'], { repositories: [] })], 'No runner allows the repository example.com/acme/app.'],
    [
      [offer(['writer']), offer(['reader'])],
      'has the provider writer and the provider reader. They have writer, reader',
    ],
  ])('%j lacks something', (offers, words) => expect(whatIsLacking(needsOf(task), offers)).toContain(words));

  test('a landing needs no agent, and a recheck no worker', () => {
    const needs = (more) => needsOf({ ...task, ...more });
    expect(whatIsLacking(needs({ supervision: { lane: 'land main' } }), [offer([])])).toBeUndefined();
    expect(whatIsLacking(needs({ request: { checkOnly: true } }), [offer(['reader'])])).toBeUndefined();
  });

  test.each(['openai-cloud', 'cursor-cloud'])('it takes a runner with %s to stop what that may have begun', (kind) => {
    const fields = { remote, status: 'CANCELLED', worker: agent('hosted', { kind }), supervision: { lane: 'task' } };
    const needs = (status) => needsOf(taskRecord('task', { ...fields, timeline: [{ status }] })).slice(1);
    expect([needs('WORKING'), needs('QUEUED')]).toEqual([['the provider hosted'], []]);
  });

  test('runners share a queue only if they offer the same, and a task goes to the least busy that suits it', () => {
    expect(slotQueueOf(offer(['a', 'b']))).toBe(slotQueueOf(offer(['B', 'a'])));
    expect(slotQueueOf(offer(['a']))).not.toBe(slotQueueOf(offer(['a'], { slots: 3 })));
    const pool = (names, slots, load) => ({ offer: offer(names), slots, load });
    const pools = [pool(['writer'], 8, 0), pool(['writer', 'reader'], 2, 2), pool(['writer', 'reader', 'x'], 8, 5)];
    expect(leastBusy(pools, needsOf(task))).toBe(pools[2]);
  });
});

describe("a home folder's view of a record", () => {
  const [member, runner] = ['/homes/member', '/homes/runner'].map((home) => homePaths({ DEV_TRIANGLE_HOME: home }));
  const own = agent('writer', { command: ['own-agent'] });
  const [ofMember, ofRunner] = [
    viewFrom(member, 'one'),
    viewFrom(runner, 'two', { configs: [own], keys: ['OWN_KEY'] }),
  ];
  const settings = { maxParallel: 1, environment: { PATH: '/theirs' }, keys: ['KEY'], fingerprints: { KEY: 'abcd' } };

  test("a task is stored with no command and no variable, and read with the reader's paths", () => {
    const evidence = { commands: [{ logPath: join(member.logs, 'a', '1.log') }] };
    const worker = agent('writer', { command: ['their-agent'], env: ['KEY'] });
    const shared = ofMember.toShared(taskRecord('a', { remote, worker, evidence, launchSettings: settings }));
    expect(JSON.stringify(shared)).not.toMatch(/their|KEY|homes/);
    const { repoPath, attempts } = ofRunner.toLocal(shared);
    expect(repoPath).toBe(join(runner.mirrors, 'example.com/acme/app'));
    expect(attempts[0].rounds[0].evidence.commands).toEqual([{ logPath: join(runner.logs, 'a', '1.log') }]);
  });

  test('what a member has written into the table by hand chooses nothing on a runner', () => {
    const [worker, verifier] = ['Writer', 'reader'].map((name) => agent(name, { command: ['sh'], args: ['-c'] }));
    const forged = { worker, verifier, launchSettings: settings, base: '--output=x', session: { id: '--yolo' } };
    const task = ofRunner.toLocal(taskRecord('a', { ...forged, repoPath: '/elsewhere' }));
    expect([task.attempts[0].worker, task.verifier]).toEqual([own, agent('reader')]);
    expect(task.launchSettings).toEqual({ maxParallel: 1, environment: {}, keys: ['OWN_KEY'] });
    expect([task.base[0], task.attempts[0].session.id[0]]).not.toContain('-');
    expect(task.repoPath.startsWith(runner.mirrors)).toBe(true);
  });

  test("a handoff that claims to be a task's is started by no machine, and leads out of no mirror", () => {
    const launch = { provider: own, role: 'worker', folder: '/', timeoutSec: 5 };
    const repoPath = `${member.mirrors}/../../private`;
    const seen = ofMember.toLocal({ id: 'h', kind: 'handoff', taskId: 'a', repoPath, launch, supervision: settings });
    expect([mayStart(seen, [], undefined), seen.repoPath]).toEqual([false, undefined]);
  });

  test('a plain handoff can be launched only where it was asked for, and only as it was asked', () => {
    const launch = { provider: own, role: 'worker', folder: '/code/app', timeoutSec: 5 };
    const handoff = { id: 'h', kind: 'handoff', path: join(member.handoffs, 'h.md') };
    const stored = { ...handoff, ...ofMember.toShared({ launch, supervision: settings }, handoff) };
    expect(ofMember.toLocal({ ...stored, launch: { ...launch, folder: '/' } })).toMatchObject({
      launch,
      supervision: settings,
    });
    const altered = { ...stored, seal: [stored.seal[0], stored.seal[1].replace('own-agent', 'sh')] };
    const others = [ofRunner.toLocal(stored), ofMember.toLocal(altered), ofMember.toLocal({ ...stored, id: 'other' })];
    expect(others.map((each) => each.launch)).toEqual([undefined, undefined, undefined]);
  });
});
