import { createHash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../scene.ts';

/** Every file of a checkout and of its .git, by name. Asking the remote where it stands may add objects. */
export function fingerprintOf(repo) {
  const names = filesIn(repo).filter((name) => !name.startsWith('.git/objects/'));
  const digest = (name) =>
    createHash('sha256')
      .update(readFileSync(join(repo, name)))
      .digest('hex');
  return Object.fromEntries(names.map((name) => [name, digest(name)]));
}

export function* checkoutsUntouched({ checkouts }) {
  for (const { member, repo, fingerprint } of checkouts) {
    const now = fingerprintOf(repo);
    for (const name of Object.keys({ ...fingerprint, ...now })) {
      if (now[name] !== fingerprint[name]) yield `${name} is not as ${member} left it`;
    }
  }
}

/** A runner exits only when it is killed or drained, or cannot reach the database as it starts. */
export function* runnersStay({ witness }) {
  for (const { name, output, neverStarted, wasToExit, exitCode, signal } of witness.runs) {
    const isRight = neverStarted
      ? /cannot be reached/.test(output)
      : wasToExit && (exitCode === 0 || signal === 'SIGKILL');
    if (!isRight) yield `the runner ${name} exited with ${signal ?? exitCode}: ${output.slice(-400)}`;
  }
}

export function leftIn(home) {
  return ['worktrees', 'spool'].flatMap((folder) =>
    namesIn(join(home, folder)).map((name) => join(home, folder, name)),
  );
}

export function* nothingLeft({ processes, homes, remote, tables }) {
  for (const { pid, command } of processes) yield `the process ${pid}: ${command.slice(0, 120)}`;
  yield* homes.flatMap(leftIn);
  for (const name of filesIn(remote)) if (name.endsWith('.lock')) yield `the lock ${name} in the remote`;
  for (const { name } of tables.runners) yield `the lease of ${name}`;
  for (const { id } of tables.entries) yield `the queue's entry ${id}`;
}

/** The journal, which is among the files, has each agent's prompt and environment. */
export function* passwordNowhere({ secret, folders, tables, witness }) {
  for (const folder of Object.values(folders)) {
    for (const path of filesIn(folder).map((name) => join(folder, name))) {
      if (readFileSync(path).includes(secret)) yield `the file ${path}`;
    }
  }
  for (const { kind, key, content } of tables.artifacts) {
    if (Buffer.from(content, 'base64').includes(secret)) yield `the ${kind} ${key}`;
  }
  if (tables.dump.some(({ text }) => text.includes(secret))) yield 'a table';
  for (const [name, told] of Object.entries(witness)) if (JSON.stringify(told).includes(secret)) yield `the ${name}`;
}

function filesIn(folder) {
  return namesIn(folder, { recursive: true }).filter((name) => lstatSync(join(folder, name)).isFile());
}
