import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The observations, and what the files and git say besides. */
export function readScene(observations) {
  const { home, repo, env, witness, agy } = observations;
  const records = readRecords(home);
  const journal = jsonLines(observations.journal);

  return {
    ...observations,
    ...readBranch(repo, env),
    records,
    journal,
    tasks: [...records.values()].filter(({ kind }) => kind === 'task'),
    /** Every report that a report server acknowledged, or that an agent finished writing. */
    reports: [
      ...witness.reports,
      ...journal.filter(({ event }) => event === 'reported').map(({ handoff, summary }) => ({ id: handoff, summary })),
      ...agy.answers
        .flatMap((answer) => (answer?.structuredContent?.accepted ? answer.structuredContent : []))
        .map(({ handoff, result }) => ({ id: handoff.id, summary: /^## Summary\s+(.+)/m.exec(result.content)[1] })),
    ],
  };
}

/** What git says of main. */
export function readBranch(repo, env) {
  const run = (...args) => execFileSync('git', args, { cwd: repo, env, stdio: 'pipe' });
  const git = (...args) =>
    run(...args)
      .toString()
      .trimEnd();
  const verdicts = new Map();
  const first = git('rev-list', '--max-parents=0', 'main');
  return {
    git,
    /** The commits on the branch since the first, oldest first. */
    landings: git(
      'log',
      '--reverse',
      '--format=%H %T %(trailers:key=Dev-Triangle-Job,valueonly,separator=%x2C)',
      'main',
    )
      .split('\n')
      .slice(1)
      .map((line) => line.split(' '))
      .map(([commit, tree, id]) => ({ commit, tree, id })),
    /** Every later commit that the branch was moved to, with the tree that its trailer says was checked. */
    tips: git('reflog', 'show', '--format=%H %T %(trailers:key=Dev-Triangle-Tree,valueonly,separator=%x2C)', 'main')
      .split('\n')
      .filter((line) => line && !line.startsWith(first))
      .map((line) => line.split(' '))
      .map(([commit, tree, checked]) => ({ commit, tree, checked })),
    /** The id of what `revision` names, or undefined. */
    find: (revision) =>
      spawnSync('git', ['rev-parse', '--verify', '--quiet', revision], { cwd: repo, env }).stdout.toString().trim() ||
      undefined,
    passes(tree) {
      if (!verdicts.has(tree)) verdicts.set(tree, suitePasses(run('archive', tree), env.PATH));
      return verdicts.get(tree);
    },
  };
}

export function namesIn(folder, options = {}) {
  return existsSync(folder) ? readdirSync(folder, options) : [];
}

/** By id. A record may be in jobs.json and in several segments of the archive, and its highest revision counts. */
function readRecords(home) {
  const { jobs, handoffs } = JSON.parse(readFileSync(join(home, 'jobs.json'), 'utf8'));
  const archived = namesIn(join(home, 'archive'))
    .filter((name) => name.endsWith('.jsonl'))
    .flatMap((name) => jsonLines(join(home, 'archive', name)).slice(1));
  const versions = [...archived, ...jobs, ...handoffs].sort((a, b) => a.revision - b.revision);
  return new Map(versions.map((record) => [record.id, record]));
}

export function jsonLines(path) {
  return readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

function suitePasses(tarball, PATH) {
  const cwd = mkdtempSync(join(tmpdir(), 'dev-triangle-audit-'));
  try {
    execFileSync('tar', ['-x'], { cwd, input: tarball });
    return spawnSync('sh', ['check.sh'], { cwd, env: { PATH } }).status === 0;
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
