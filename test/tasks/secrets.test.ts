import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { killSupervisor, sandbox, until, writeFiles } from '../support/index.ts';
import { delegated, NODE_PROJECT, PASS, released, suiteFile, taskSetup } from '../support/tasks.ts';

const hex = (seed) => createHash('md5').update(seed).digest('hex');
const [COPIED, NAMED, COMMITTED] = ['copied', 'named', 'committed'].map(hex);
const ORDINARY = ['8443', 'https://api.acme.internal/v2', 'queue-01.acme.internal', 'acme-uploads-prod'];
const WARNING = 'The change itself still holds it.';

/** A project whose worker can read a copied `.env` and a variable of the profile's. No reader here knows either. */
async function start(turn) {
  const box = sandbox();
  const files = {
    ...NODE_PROJECT,
    '.gitignore': '.env\n',
    'test/key.txt': COMMITTED,
    '.dev-triangle/verify.json': suiteFile(['node test/sum.test.js'], { copy: ['.env'], env: ['SIGNING_SALT'] }),
  };
  const setup = taskSetup(box, { files, work: [turn], review: [PASS], keys: ['LEDGER_API_KEY'] });
  const settings = ['PORT', 'API_URL', 'QUEUE', 'UPLOADS'].map((name, index) => `${name}=${ORDINARY[index]}\n`);
  writeFiles(setup.repo, { '.env': `PAYMENTS_API_KEY=${COPIED}\nTEST_TOKEN=${COMMITTED}\n${settings.join('')}` });
  return { box, ...setup, server: await box.connect('control', { env: { LEDGER_API_KEY: NAMED } }) };
}

test('a pasted value is secret_in_patch, and a reader that never knew it hides it and says so', async () => {
  const [google, invented] = [`GOCSPX-${hex('google').slice(0, 28)}`, hex('invented')];
  const { box, repo, server, verifier } = await start({
    write: { 'pay.js': `// é\n'${COPIED}';\n'${NAMED}';\n'${google}';\n`, 'prod.env': `DB_PASSWORD=${invented}\n` },
  });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'NEEDS_REVIEW', risks: ['secret_in_patch'] });
  expect(card.detail).toContain(
    'pay.js:2 (the value of PAYMENTS_API_KEY), pay.js:3 (the value of LEDGER_API_KEY), pay.js:4 (google), prod.env:1 (dotenv)',
  );
  await released(box, card.id);
  writeFiles(repo, { '.env': null });

  const [diff, json] = await Promise.all([box.cli(['diff', card.id]), box.cli(['diff', card.id, '--json'])]);
  const page = await (await box.connect()).call('job_read', { jobId: card.id, part: 'patch' });
  expect(diff.stdout.match(/\[REDACTED\]/g)).toHaveLength(4);
  for (const said of [diff.stderr, JSON.parse(json.stdout).warning, page.warning]) expect(said).toContain(WARNING);
  const shown = JSON.stringify([card, diff.stdout, json.stdout, page, verifier.runs()[0].prompt, box.ledger()]);
  for (const secret of [COPIED, NAMED, google, invented]) {
    expect(shown).not.toContain(secret);
    expect(readFileSync(page.path, 'utf8')).toContain(secret);
  }
});

test("ordinary settings and the base's own values stop nothing, and the verifier gets no altered diff", async () => {
  const { box, repo, server, verifier } = await start({
    write: { 'defaults.json': JSON.stringify([...ORDINARY, COMMITTED]) },
  });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'VERIFIED', risks: [] });
  expect(verifier.runs()[0].prompt).not.toContain('[REDACTED]');
  expect((await box.cli(['diff', card.id])).stdout).toContain(JSON.stringify(ORDINARY).slice(0, -1));
});

test("`verify` knows the copied file's values and the suite's variables too, and so does a later `diff`", async () => {
  const { box, repo } = await start({});
  const env = { SIGNING_SALT: hex('salt') };
  writeFiles(repo, { 'pay.js': `'${COPIED}';\n'${env.SIGNING_SALT}';\n` });
  const { job } = JSON.parse((await box.cli(['verify', '--verifier', 'none', '--json'], { cwd: repo, env })).stdout);
  expect(job.risks).toEqual(['secret_in_patch']);
  writeFiles(repo, { '.env': null });
  expect((await box.cli(['diff', job.id])).stdout).toContain("+'[REDACTED]';\n+'[REDACTED]';");
});

test('work that is cancelled from a shell that lacks the key is shown without its secret', async () => {
  const { box, repo, server, worker } = await start({
    write: { 'pay.js': `'${NAMED}';\n`, 'run.sh': `KEY=${COPIED}\n` },
    hold: 'forever',
  });
  const { job } = await server.call('task_delegate', { goal: 'Pay', repoPath: repo });
  await until(() => worker.runs().length === 1);
  // Or the supervisor, which has the key, might be the one to start its successor.
  await killSupervisor(box, job.id);
  await box.cli(['cancel', job.id]);
  await released(box, job.id);
  expect((await box.cli(['diff', job.id])).stdout).toMatch(/\+'\[REDACTED\]';[\s\S]*\+KEY=\[REDACTED\]/);
});
