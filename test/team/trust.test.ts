import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { sandbox } from '../support/index.ts';
import { PASS, suiteFile } from '../support/tasks.ts';
import { adding, PROJECT_FILES, team, watchPushes } from './support/index.ts';

const URL_NAME = 'DEV_TRIANGLE_DATABASE_URL';

function textBelow(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join('\n');
}

/** Every row of ours and of the engine's, and every artifact. */
async function textIn({ query }) {
  const [{ text }] = await query(
    `SELECT concat(schema_to_xml('dev_triangle', false, false, ''), schema_to_xml('dev_triangle_queue', false, false, ''),
       (SELECT string_agg(encode(content, 'escape'), '' ORDER BY version, start) FROM dev_triangle.chunks)) AS text`,
  );
  return text;
}

test("the URL's password reaches no agent, check, hook, log or record, and a runner's key stays with it", async () => {
  const [{ secret }, key] = [inject('postgres'), 'sk-of-the-runner-5d1c9a7e30b2'];
  const files = { ...PROJECT_FILES, '.dev-triangle/verify.json': suiteFile(['sh check.sh'], { env: [URL_NAME] }) };
  const { database, member, remote, runner, atRest } = await team({ files });
  const pushes = watchPushes(remote);
  // It has come by the URL in some other way, and blurts it out.
  const blurted = `${database.url('ada')} ada@${secret} ${key}`;
  const scripts = {
    coder: [adding('a', { print: blurted, report: `## Summary\nI saw ${blurted}` })],
    reviewer: [PASS],
  };
  const [ada, one] = await Promise.all([
    member('ada'),
    runner('one', scripts, { env: { CODER_KEY: key }, keys: ['CODER_KEY', URL_NAME], proxied: true }),
  ]);
  one.proxy.cut();
  const jobId = await ada.delegate(`Add a, and mind ${database.url('ada')}`, { land: 'auto' });
  expect((await atRest(jobId)).status).toBe('LANDED');
  one.signal('SIGTERM');
  await one.exited;

  const runs = [...one.agents.coder.runs(), ...one.agents.reviewer.runs()];
  expect(runs.map(({ env }) => env.CODER_KEY)).toEqual([key, key]);
  const given = { agents: JSON.stringify(runs), checks: one.checks(), hooks: pushes.environments() };
  for (const [place, text] of Object.entries(given)) {
    expect([place, text.includes('HOME'), text.includes(secret)]).toEqual([place, true, false]);
  }
  const printed = await Promise.all(
    [['logs', jobId], ['show', jobId], ['runners'], ['doctor']].map((args) => ada.cli(args)),
  );
  const kept = {
    database: await textIn(database),
    runner: one.output() + textBelow(one.home),
    member: textBelow(ada.home) + printed.map(({ stdout, stderr }) => stdout + stderr).join(),
    remote: remote.git('log'),
  };
  expect([kept.database, kept.member]).toEqual(Array(2).fill(expect.stringContaining('I saw')));
  for (const [place, text] of Object.entries(kept)) {
    expect([place, text.includes(secret), text.includes(key)]).toEqual([place, false, false]);
  }
});

test('a command, an environment or a folder in a record is never used by a runner', async () => {
  const { database, member, runner, atRest } = await team();
  const outside = sandbox();
  const [marker, folder] = [join(outside.root, 'ran'), join(outside.root, 'folder')];
  mkdirSync(folder);
  const checkout = outside.repo({ 'mine.txt': 'Mine' });
  const before = textBelow(checkout);
  const command = { command: ['touch', marker], env: ['PRIVATE_KEY'] };
  const settings = { environment: { PATH: folder, HOME: folder, PLANTED: '1' }, keys: ['PRIVATE_KEY'] };

  async function edit(id, change) {
    const [{ fields }] = await database.query('SELECT fields FROM dev_triangle.records WHERE id = $1', [id]);
    const [attempt] = fields.attempts;
    for (const provider of [attempt.worker, fields.verifier]) Object.assign(provider, command, { args: [marker] });
    for (const each of [fields.launchSettings, fields.supervision ?? {}]) Object.assign(each, settings);
    change(fields, attempt);
    const edited = { ...fields, repoPath: checkout, checkKeys: settings.keys };
    await database.query('UPDATE dev_triangle.records SET fields = $2 WHERE id = $1', [id, edited]);
  }

  const ada = await member('ada');
  // A member's own profile is one more way to ask for a command.
  ada.profile({
    worker: 'coder',
    verifier: 'reviewer',
    providers: { coder: { kind: 'command', ...command }, reviewer: { kind: 'command', ...command } },
  });
  const jobId = await ada.delegate('Add a');
  await edit(jobId, () => {});
  const scripts = { coder: [{ write: { 'a.txt': 'a' } }, { write: { 'b.txt': 'b' } }], reviewer: [PASS] };
  // Without the sandbox, which would hide that the folder is asked for.
  const one = await runner('one', scripts, { env: { PRIVATE_KEY: 'of-the-owner-81f3' }, profile: { sandbox: false } });
  expect((await atRest(jobId)).status).toBe('VERIFIED');

  await edit(jobId, (fields, attempt) => {
    fields.askedFrom = folder;
    attempt.ignoredFiles = { paths: ['mine.txt'], keptIn: checkout };
  });
  await ada.call('task_reply', { jobId, message: 'Add b too' });
  expect(await ada.settled(jobId)).toMatchObject({ status: 'VERIFIED', diff: { paths: ['a.txt', 'b.txt'] } });

  const runs = [...one.agents.coder.runs(), ...one.agents.reviewer.runs()];
  expect(runs.map(({ cwd, env }) => [cwd.startsWith(one.home), env.HOME])).toEqual(Array(4).fill([true, one.userHome]));
  expect(JSON.stringify(runs.map(({ env }) => env)) + one.checks()).not.toMatch(/PLANTED|PRIVATE_KEY/);
  expect([existsSync(marker), readdirSync(folder), textBelow(checkout)]).toEqual([false, [], before]);
});
