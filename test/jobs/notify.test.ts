import { existsSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { transition } from '../../src/core/transition.ts';
import { claimNews } from '../../src/jobs/notify/claim.ts';
import { sendNews, takeOverFrom } from '../../src/jobs/notify/send.ts';
import { desktopCommand, hasDesktop } from '../../src/system/desktop.ts';
import { processTable } from '../../src/system/process-table.ts';
import { isRunning, kill, MAIN_BIN, PROJECT, sandbox, until, writeFiles } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';
import { BAD_SUM, GOOD_SUM, released, taskSetup } from '../support/tasks.ts';

const LISTENER = join(PROJECT, 'test/fakes/listener.mjs');
const HOSTILE = '--help <b>&"\'$(touch x)`x`\\n';
const onLinux = test.runIf(process.platform === 'linux');

function listener(box, manner = 'listens', name = 'heard') {
  const file = join(box.root, name);
  const heard = () => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1).map(JSON.parse) : []);
  return {
    file,
    notify: [process.execPath, LISTENER, file, manner],
    heard,
    told: () => heard().map(({ event, task }) => `${event} ${task.id} ${task.reason ?? task.status}`),
    hears: (count) => until(() => heard().length >= count),
  };
}

/** A machine whose profile has a notify command, for tasks that are put straight into the ledger. */
function listening(manner) {
  const box = sandbox();
  const ear = listener(box, manner);
  box.profile({ notify: ear.notify });
  const runtime = box.runtime();
  const add = (id, fields) => runtime.store.create(taskRecord(id, { notifies: true, ...fields }));
  const move = (id, event) =>
    runtime.store.update(id, (task) => ({ ...transition(task, event), supervision: undefined }));
  return { box, runtime, add, move, ...ear };
}

const supervised = (status, more) => ({ status, supervision: { maxParallel: 1, environment: {}, keys: [], ...more } });
const FAILURE = { type: 'failed', reason: 'worker_failed' };
const delegate = async (box, repo, ...args) => (await box.cli(['delegate', '-C', repo, ...args])).stdout;

async function allQuiet(box) {
  const marker = `HOME=${box.userHome}`;
  await until(async () => (await processTable.marked(marker, await processTable.rows())).length === 0);
}

test('with no client alive, a decision is told, and the end too though a task is queued behind it', async () => {
  const box = sandbox();
  const ear = listener(box);
  const work = [{ hold: 'go', write: { 'sum.js': BAD_SUM } }];
  const { repo, worker } = taskSetup(box, { work, profile: { notify: ear.notify } });
  const first = await delegate(box, repo, 'First', '--max-repairs', '0');
  const second = await delegate(box, repo, 'Second', '--after', first);
  worker.release('go');
  await ear.hears(2);
  expect(ear.told()).toEqual([`needs_you ${first} checks_failed`, `all_done ${first} checks_failed`]);
  expect(ear.heard()[1].digest.needsYou).toMatchObject([{ id: first }, { id: second, blockedBy: first }]);

  // The cancel is the user's own. What the scheduler makes of it is news.
  await box.cli(['cancel', first]);
  await ear.hears(4);
  await box.cli(['jobs']);
  await allQuiet(box);
  expect(ear.told().slice(2)).toEqual([
    `needs_you ${second} dependency_failed`,
    `all_done ${second} dependency_failed`,
  ]);
});

onLinux('the desktop gets one notification, in which a title stays text', async () => {
  // The address leads nowhere, and the notify-send that comes first on PATH is the fake.
  const box = sandbox({ DBUS_SESSION_BUS_ADDRESS: 'disabled:' });
  const desktop = listener(box);
  box.install('notify-send', LISTENER, desktop.file, 'listens');
  const { repo } = taskSetup(box, { work: [{ write: { 'sum.js': GOOD_SUM } }] });
  const id = await delegate(box, repo, '--', HOSTILE);
  await desktop.hears(1);
  await allQuiet(box);
  const text =
    `${id} in repo is VERIFIED: --help &lt;b&gt;&amp;"'$(touch x)\`x\`\\\\n\n` +
    'The last task has ended: 0 landed since your last digest, 1 for you. Run dev-triangle digest.';
  expect(desktop.heard().map(({ args }) => args)).toEqual([['--app-name=Dev Triangle', '--', 'Dev Triangle', text]]);

  box.profile({ notifyDesktop: false });
  await box.runtime().store.update(id, () => ({ untold: true }));
  await sendNews(box.runtime());
  expect(desktop.heard()).toHaveLength(1);
});

test('on macOS and Windows the text is no part of the script, and a scratch home has no desktop', async () => {
  const mac = desktopCommand(HOSTILE, 'darwin').words;
  expect([mac.at(-1), mac.slice(0, -1)]).toEqual([HOSTILE, desktopCommand('', 'darwin').words.slice(0, -1)]);
  expect(desktopCommand(HOSTILE, 'win32')).toEqual({
    ...desktopCommand('', 'win32'),
    env: { DEV_TRIANGLE_TEXT: HOSTILE },
  });

  const { env } = sandbox();
  for (const platform of ['linux', 'darwin', 'win32']) expect(await hasDesktop(env, platform)).toBe(false);
  const own = { HOME: userInfo().homedir };
  expect([await hasDesktop(own, 'darwin'), await hasDesktop({ ...own, SSH_CONNECTION: 'x' }, 'darwin')]).toEqual([
    true,
    false,
  ]);
});

test('a profile inside the repository cannot name the command, and a missing program is said at once', async () => {
  const box = sandbox();
  const [planted, own] = [listener(box, 'listens', 'planted'), listener(box)];
  const { repo } = taskSetup(box, { profile: { notify: own.notify } });
  const profile = JSON.parse(readFileSync(join(box.home, 'profile.json'), 'utf8'));
  box.commit(repo, { 'team.json': { ...profile, notify: planted.notify } });
  const env = { DEV_TRIANGLE_PROFILE: join(repo, 'team.json') };
  const inside = await box.cli(['delegate', '-C', repo, 'Go'], { env });
  expect(inside.stderr).toContain('The notify command of a profile inside the repository is not run.');
  await own.hears(2);
  expect(planted.heard()).toEqual([]);

  writeFiles(box.home, { 'profile.json': { ...profile, notify: ['no-such-program'] } });
  const { stdout: id, stderr } = await box.cli(['delegate', '-C', repo, 'Go']);
  expect(stderr).toContain('The notify command no-such-program was not found.');
  expect((await released(box, id)).status).not.toBe('FAILED');
});

test('a command may ask for work, which starts though no client is alive', async () => {
  const box = sandbox();
  const script = join(box.root, 'again.cjs');
  const work = [{ write: { 'sum.js': BAD_SUM } }, { write: { 'sum.js': GOOD_SUM } }];
  const { repo } = taskSetup(box, { work, profile: { notify: [process.execPath, script, MAIN_BIN] } });
  writeFiles(box.root, {
    'again.cjs': `const { event, task } = JSON.parse(require('fs').readFileSync(0, 'utf8'));
      if (event === 'needs_you' && task.reason) require('child_process').execFileSync(process.execPath, [process.argv[2], 'reply', task.id]);`,
  });
  const id = await delegate(box, repo, 'Go', '--max-repairs', '0');
  await until(async () => (await box.runtime().store.get(id)).status === 'VERIFIED');
});

test('of many senders at once, one sends each event, and one task is the last', async () => {
  const { box, add, told } = listening();
  const ids = ['task-a', 'task-b', 'task-c', 'task-d'];
  for (const id of ids) await add(id, { untold: true });
  await Promise.all(ids.map(() => sendNews(box.runtime())));
  expect(told().sort()).toEqual([expect.stringMatching(/^all_done/), ...ids.map((id) => `needs_you ${id} VERIFIED`)]);
});

test('a landing is told only as the last, and whoever recorded it need not live on', async () => {
  const { box, add, move, told, hears, runtime } = listening();
  for (const id of ['task-a', 'task-b']) await add(id, supervised('LANDING'));
  await move('task-a', { type: 'landed' });
  await sendNews(runtime);
  expect(told()).toEqual([]);
  await move('task-b', { type: 'landed' });
  await box.cli(['jobs']);
  await hears(1);
  expect(told()).toEqual(['all_done task-b LANDED']);
});

test.each([
  ['LANDED', false],
  ['FAILED', false],
  ['NEEDS_REVIEW', true],
])('with a task queued behind one that is %s, being the last is %s', async (status, isLast) => {
  const { add, runtime } = listening();
  await add('task-a', { status, untold: true });
  await add('task-b', supervised('QUEUED', { after: ['task-a'] }));
  await add('task-c', supervised('QUEUED', { after: ['task-b'] }));
  expect(await claimNews(runtime.store, 'task-a')).toMatchObject({ isLast });
});

test('a task that tells nobody does not hold back the end', async () => {
  const { add, runtime } = listening();
  await add('task-a', { untold: true });
  await add('task-b', { ...supervised('WORKING'), notifies: undefined });
  expect(await claimNews(runtime.store, 'task-a')).toMatchObject({ isLast: true });
});

test('whoever takes over from a sender wakes the scheduler', async () => {
  const { add, runtime } = listening();
  await add('task-a', { ...supervised('QUEUED', { keys: ['MY_KEY'] }), notifies: undefined });
  await takeOverFrom(runtime, 'gone', 0);
  expect(await runtime.store.get('task-a')).toMatchObject({ status: 'NEEDS_INPUT', reason: 'auth' });
});

test('nothing is told of an older task, of a cancel, or of a state that has passed', async () => {
  const { add, move, runtime, told } = listening();
  await add('task-old', { ...supervised('WORKING'), notifies: undefined });
  await move('task-old', FAILURE);
  await add('task-cancelled', { untold: true });
  await move('task-cancelled', { type: 'cancel' });
  await add('task-resumed', supervised('WORKING'));
  await move('task-resumed', { type: 'keys_missing', detail: 'It needs MY_KEY.' });
  expect(await runtime.store.untold()).toMatchObject([{ id: 'task-resumed' }]);
  await move('task-resumed', { type: 'keys_found', status: 'WORKING' });
  await sendNews(runtime);
  expect(told()).toEqual([]);
});

test('a task that the scheduler stops for its keys is told of, redacted', async () => {
  const { box, add, told, hears, heard } = listening();
  const token = `ghp_${'aB3dE5gH7j'.repeat(3)}K9mN1p`;
  await add('task-a', { ...supervised('QUEUED', { keys: ['MY_KEY'] }), title: `Use ${token}` });
  await box.cli(['jobs']);
  await hears(2);
  expect(told()).toEqual(['needs_you task-a auth', 'all_done task-a auth']);
  expect(JSON.stringify(heard())).not.toContain(token);
});

test.each(['fails', 'hangs'])('a command that %s is ended, logged and not run again', async (manner) => {
  const { box, add, runtime, told, heard } = listening(manner);
  await add('task-a', { untold: true });
  await add('task-b', supervised('WORKING'));
  for (let pass = 0; pass < 2; pass++) await sendNews(runtime, { limitMs: manner === 'hangs' ? 5000 : undefined });
  expect(told()).toEqual(['needs_you task-a VERIFIED']);
  expect(await isRunning(heard()[0].pid)).toBe(false);
  const log = join(box.home, 'logs/dev-triangle.log');
  await until(() => existsSync(log) && readFileSync(log, 'utf8').includes('a notification failed'));
});

onLinux('when a sender is killed, the rest is still sent, nothing again, and its command is ended', async () => {
  const { box, add, runtime, told, hears, heard } = listening('hangs');
  for (const id of ['task-a', 'task-b']) await add(id, { untold: true });
  await box.cli(['jobs']);
  await hears(1);
  const [{ pid, parent }] = heard();
  await kill({ pid: parent });
  await hears(2);
  expect(told()).toEqual(['needs_you task-a VERIFIED', 'needs_you task-b VERIFIED']);

  // Its deputy would do this after the whole limit.
  const [, senderId] = /DEV_TRIANGLE_NOTIFIER=([^\0]+)/.exec(readFileSync(`/proc/${pid}/environ`, 'utf8'));
  await takeOverFrom(runtime, senderId, 0);
  expect(await isRunning(pid)).toBe(false);
});
