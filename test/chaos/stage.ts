import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installGh } from '../fakes/github.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { startJules } from '../fakes/jules/index.ts';
import { createSandbox, PROJECT, writeFiles } from '../support/sandbox.ts';
import { serverPool } from './clients.ts';
import { mountDisk } from './disk.ts';
import { editsFor } from './edits.mjs';
import { processesOf, send } from './processes.ts';
import { projectFiles, USER_FILES } from './project.ts';

const CONTROL_SERVERS = 3;
/** Just short of the number at which records move to the archive, so that they do in every round. */
const OLD_RECORDS = 135;

/** One round's machine: a home, a repository with uncommitted work, the fakes, and clients on several servers. */
export async function buildStage(names, signal) {
  const jules = await startJules({ script: julesScript, stepMs: 100 });
  const box = createSandbox({ ...jules.env, JULES_POLL_MS: '200', JULES_TIMEOUT_SEC: '2' });
  const [diskFolder, journal] = [join(box.root, 'disk'), join(box.root, 'journal.jsonl')];
  mkdirSync(diskFolder);
  const disk = mountDisk(diskFolder, box.home);
  box.env.TMPDIR = join(diskFolder, 'tmp');
  mkdirSync(box.env.TMPDIR);
  writeFileSync(journal, '');

  const repo = box.repo(projectFiles(names), 'disk/repo');
  const { bare } = jules.host(box, repo);
  writeFiles(repo, USER_FILES);
  box.git(repo, 'add', 'staged.txt');
  const agent = (role) => ({
    kind: 'command',
    command: [process.execPath, join(PROJECT, 'test/chaos/agent.mjs'), role, journal],
  });
  const providers = { local: agent('worker'), bungler: agent('bungler'), picky: agent('verifier') };
  const heard = join(box.root, 'notifications.jsonl');
  const notify = [process.execPath, join(PROJECT, 'test/fakes/listener.mjs'), heard, 'listens'];
  box.profile({ worker: 'local', verifier: 'picky', maxParallel: 4, providers, notify, sandbox: { write: [journal] } });
  const old = Array.from({ length: OLD_RECORDS }, (_, index) => ({ id: `old-${index}`, status: 'COMPLETED' }));
  writeFiles(box.home, { 'jobs.json': { schemaVersion: 1, jobs: [], handoffs: old } });

  /** What the clients were told and what was done to the machine: all that the audit takes on trust. */
  const witness = {
    jobs: old.map(({ id }) => ({ id })),
    notes: [],
    reports: [],
    cards: [],
    cancelled: [],
    killed: [],
    refusals: [],
    status: box.git(repo, 'status', '--porcelain'),
  };
  const listening = { signal, onRefusal: (tool, { code, error }) => witness.refusals.push({ tool, code, error }) };
  const control = serverPool(box, 'control', CONTROL_SERVERS, listening);
  const reports = serverPool(box, 'report', 1, listening);

  return {
    ...{ box, repo, bare, journal, heard, disk, jules, control, reports, witness, signal },
    /** What is kept of a round with violations. */
    folders: { '.': box.root },
    agy: installAgy(box, [{ run: 'sleep 0.3' }, { report: {} }]),
    gh: installGh(box),
    /** Set once the faults have stopped. */
    isCalm: false,
    async dispose() {
      for (const each of processesOf(box.userHome)) send(each, 'SIGKILL');
      await jules.close();
      disk?.unmount();
      await box.dispose();
    },
  };
}

function julesScript({ prompt }) {
  if (!prompt.includes('Add the part')) return {};
  const question = editsFor(prompt).manner === 'curious' ? 'Which slot?' : undefined;
  return {
    rounds: (index) => ({ files: editsFor(prompt, index > 0).files, question: index === 0 ? question : undefined }),
  };
}
