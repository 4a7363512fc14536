import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { Complaints } from '../../../src/workspaces/sandbox/complaints.ts';
import { policyFor } from '../../../src/workspaces/sandbox/policy.ts';
import { explainRefusals } from '../../../src/workspaces/sandbox/refusals.ts';
import { isWithin, ruleFor } from '../../../src/workspaces/sandbox/rules.ts';

const HOME = '/home/u';
const OURS = `${HOME}/.dev-triangle`;
const WORK = `${OURS}/worktrees/a/work`;
const CHECKOUT = { path: '/code/app', gitFolder: '/code/app/.git' };

const FILES = [
  ...['/usr/bin/npm', '/usr/bin/cargo', '/run/docker.sock', '/run/postgresql/.s.PGSQL.5432', '/run/user/1/bus'],
  ...['/tmp/.s.PGSQL.5433', '/tmp/ssh-x/agent.1', '/code/app/src/a.js', '/code/app/bin/tool', '/code/app/.git/config'],
  ...['/code/app/.venv/pyvenv.cfg', '/code/app/.venv/bin/python', '/code/app/node_modules/.bin/tsc'],
  ...[`${WORK}/a.js`, `${OURS}/jobs.json`, `${OURS}/worktrees/b/work/a.js`],
  ...['.ssh/id', '.bashrc', '.npm/_npx/x', '.cargo/bin/cargo', '.cargo/credentials.toml', '.cache/prompt.zsh']
    .concat('.codex/auth.json', '.claude/.credentials.json', '.claude/status.sh', 'data/old.txt')
    .concat('my files/old.txt', '.cache/puppeteer/chrome')
    .map((name) => `${HOME}/${name}`),
];

function diskOf(links = {}) {
  const real = (path) => {
    const link = Object.keys(links).find((each) => isWithin(each, path));
    return link ? links[link] + path.slice(link.length) : path;
  };
  const below = (folder) => [...FILES, ...Object.keys(links)].filter((file) => isWithin(real(folder), file));
  return {
    real,
    kind: (path) => (FILES.includes(real(path)) ? 'file' : below(path).length > 0 ? 'folder' : undefined),
    list: (folder) => [...new Set(below(folder).map((file) => posix.relative(real(folder), file).split('/')[0]))],
  };
}

function rulesOf({ links, env, ...more } = {}) {
  const situation = {
    env: { PATH: '/usr/bin', ...env },
    ...{ home: HOME, ours: [OURS], write: [WORK], swaps: [], allowed: { write: [], read: [] } },
    checkout: { ...CHECKOUT, access: 'hidden' },
  };
  return policyFor({ ...situation, ...more }, diskOf(links));
}

function expectAccess(rules, expected) {
  const found = Object.keys(expected).map((path) => [path, ruleFor(rules, path.replace('~', HOME)).access]);
  expect(Object.fromEntries(found)).toEqual(expected);
}

test('a run writes its folder and the caches, and nothing that the user would later run', () => {
  expectAccess(rulesOf(), {
    [`${WORK}/new.js`]: 'write',
    '~/.npm/_cacache/x': 'write',
    '~/.cargo/registry/x': 'write',
    '~/.cache/puppeteer/x': 'write',
    '~/.cargo/bin/cargo': 'read',
    '~/.cargo/config.toml': 'private',
    '~/.npm/_npx/x': 'private',
    '~/.cache/prompt.zsh': 'read',
    '~/.npmrc': 'read',
    '~/.bashrc': 'read',
    '/tmp/x': 'private',
  });
});

test('it sees no ledger, other task, key or way out, and does see a database', () => {
  expectAccess(rulesOf({ env: { XDG_RUNTIME_DIR: '/run/user/1' } }), {
    [`${OURS}/jobs.json`]: 'hidden',
    [`${OURS}/worktrees/b/work/a.js`]: 'hidden',
    '/code/app/src/a.js': 'hidden',
    '~/.ssh/id': 'hidden',
    '~/.codex/auth.json': 'hidden',
    '~/.cargo/credentials.toml': 'hidden',
    '/run/docker.sock': 'hidden',
    '/run/user/1/bus': 'private',
    '/tmp/ssh-x/agent.1': 'private',
    '/run/postgresql/.s.PGSQL.5432': 'read',
    '/tmp/.s.PGSQL.5433': 'read',
  });
});

test('caches are made only for the tools that are installed', () => {
  const made = rulesOf().flatMap(({ path, create }) => (create === undefined ? [] : path));
  expect(made).toContain(`${HOME}/.cargo/registry`);
  expect(made.filter((path) => /\.m2|\.gradle|pnpm|go-build|playwright/.test(path))).toEqual([]);
});

test('toolchains on PATH stay in sight inside the checkout, and its sources do not', () => {
  const PATH = '/code/app:/code/app/bin:/code/app/.venv/bin:/code/app/node_modules/.bin:/tmp:.';
  expectAccess(rulesOf({ env: { PATH } }), {
    '/code/app/.venv/lib/x.py': 'read',
    '/code/app/node_modules/typescript/x.js': 'read',
    '/code/app/bin/tool': 'read',
    '/code/app/src/a.js': 'hidden',
    '/tmp/ssh-x/agent.1': 'private',
  });
});

test('a toolchain behind a hidden symlink appears under the name that PATH has for it', () => {
  const rules = rulesOf({ env: { PATH: '/run/user/1/shell/bin' }, links: { '/run/user/1/shell': '/usr' } });
  expect(rules).toContainEqual({ path: '/run/user/1/shell/bin', access: 'read', source: '/usr/bin' });
});

test('nothing is mounted on a symlink that is in sight', () => {
  const rules = rulesOf({
    env: { PATH: '/tmp/tools/link/bin' },
    links: { '/tmp/tools/link': '/usr' },
    read: ['/tmp/tools'],
  });
  expect(rules.filter(({ path }) => isWithin('/tmp/tools', path))).toEqual([{ path: '/tmp/tools', access: 'read' }]);
});

test('caches stay writable when the profile allows a folder above the home folder', () => {
  expectAccess(rulesOf({ allowed: { write: ['/home'], read: [] } }), {
    '~/.npm/_cacache/x': 'write',
    '~/.bashrc': 'read',
  });
});

test('an agent writes its own state but no setting, and a symlink that it left there shows it nothing', () => {
  const state = { folder: `${HOME}/.claude`, settings: { 'settings.json': '{}' } };
  const rules = rulesOf({ state, links: { [`${HOME}/.claude/hooks`]: `${HOME}/.ssh` } });
  expectAccess(rules, {
    '~/.claude/.credentials.json': 'write',
    '~/.claude/status.sh': 'read',
    '~/.codex/auth.json': 'hidden',
    '~/.ssh/id': 'hidden',
  });
  expect(rules).toContainEqual({ path: `${HOME}/.claude/settings.json`, access: 'read', create: '{}' });
});

test('the profile opens what it names, and a wide line leaves the narrower rules in force', () => {
  expectAccess(rulesOf({ allowed: { write: [HOME, '/code'], read: ['/run/docker.sock'] } }), {
    '~/.cargo/bin/cargo': 'write',
    '/run/docker.sock': 'read',
    '~/.ssh/id': 'hidden',
    [`${OURS}/jobs.json`]: 'hidden',
    '/code/app/src/a.js': 'hidden',
  });
});

test("a handoff that was sent to the checkout writes it, but not git's settings", () => {
  const rules = rulesOf({ checkout: { ...CHECKOUT, access: 'write' }, write: ['/code/app'] });
  expectAccess(rules, { '/code/app/src/a.js': 'write', '/code/app/.git/config': 'read' });
});

test.each(['hidden', 'read'])("a linked worktree's repository is %s with it, under a wide line too", (access) => {
  const checkout = { path: '/code/app/src', gitFolder: '/code/app/.git', access };
  expectAccess(rulesOf({ checkout, allowed: { write: ['/code'], read: [] } }), { '/code/app/.git/HEAD': access });
});

function linesFor(printed, rules) {
  const complaints = new Complaints(WORK);
  complaints.hear(printed);
  const notices = explainRefusals(complaints.list(), rules, { home: HOME, ours: [OURS], profilePath: 'p' }, diskOf());
  return notices.map((notice) => notice.split('"sandbox": ')[1]);
}

test.each(['~/.claude/status.sh', '~/.cache/prompt.zsh', '~/.cargo/credentials.toml', '/code/app/.git/config'])(
  'the line that is given for %s does allow it',
  (name) => {
    const expand = (path) => path.replace('~', HOME);
    const run = { state: { folder: `${HOME}/.claude`, settings: {} }, checkout: { ...CHECKOUT, access: 'write' } };
    const [line] = linesFor(`sh: ${expand(name)}: Read-only file system`, rulesOf(run));
    const allowed = { write: JSON.parse(line).write.map(expand), read: [] };
    expectAccess(rulesOf({ ...run, allowed }), { [name]: 'write' });
  },
);

test.each([
  ["Error: EROFS: read-only file system, open '/home/u/data/a b.txt'", '{"write": ["~/data"]}'],
  ['/bin/sh: 1: cannot create /home/u/.bashrc: Read-only file system', '{"write": ["~/.bashrc"]}'],
  ["OSError: [Errno 30] Read-only file system: '/home/u/.tool/cache/x'", '{"write": ["~/.tool"]}'],
  [
    '{"output":"ok /usr/bin\\ntouch: cannot touch ‘/code/app/x’: Read-only file system\\n/usr"}',
    '{"write": ["/code/app"]}',
  ],
  ['sh: 1: cannot create ../../../jobs.json: Read-only file system', 'false'],
  ['cat: /home/u/.ssh/id: No such file or directory', '{"read": ["~/.ssh/id"]}'],
  ['Cannot connect to the Docker daemon at unix:///run/docker.sock. Is it running?', '{"read": ["/run/docker.sock"]}'],
  ['bash: line 1: /home/u/my files/a.txt: Read-only file system', '{"write": ["~/my files"]}'],
  ['rename /tmp/a /home/u/data/a: read-only file system', '{"write": ["~/data"]}'],
  ['\x1b[31m/home/u/data/a\x1b[0m: Read-only file system', '{"write": ["~/data"]}'],
  ['{"output":"sh: /home/u/data/a: Read-only file system","cwd":"/usr/bin"}', '{"write": ["~/data"]}'],
  ['git@example.com: Permission denied (publickey).', '{"read": ["~/.ssh"]}'],
  ['/usr/bin/bash: line 4: a.txt: Read-only file system', undefined],
  ['{"command":"/usr/bin/npm test","output":"touch: a.txt: Read-only file system"}', undefined],
  ['cat: /home/u/.ssh/never-there: No such file or directory', undefined],
  ["ENOENT: no such file or directory, open '/usr/bin/npm'", undefined],
  ["if (error.code === 'EROFS') return;", undefined],
])('the line that would allow: %s', (printed, setting) => {
  expect(linesFor(printed, rulesOf())).toEqual(setting ? [setting] : []);
});
