// A stand-in for the GitHub CLI, over a folder of bare repositories. It refuses whatever it does not know.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const [folder, ...argv] = process.argv.slice(2);
const statePath = join(folder, 'state.json');
const state = JSON.parse(readFileSync(statePath, 'utf8'));
const text = (short) => ({ type: 'string', ...(short && { short }) });
const flag = { type: 'boolean' };
const output = { json: text(), jq: text('q') };
const PULL_FIELDS =
  'url number state title body baseRefName headRefName headRefOid headRepositoryOwner statusCheckRollup'.split(' ');
const COMMENT_LISTS = { 'pulls/reviews': 'reviews', 'pulls/comments': 'lineComments', 'issues/comments': 'comments' };

const COMMANDS = {
  'auth status': { options: { hostname: text('h') }, run: () => `Logged in to github.com account ${state.login}` },
  'api user': { options: { jq: text('q') }, run: ({ jq }) => select({ login: state.login }, jq) },
  'repo view': { options: output, operands: 1, run: viewRepository },
  'repo create': { options: { private: flag, public: flag, internal: flag }, operands: 1, run: createRepository },
  'pr create': {
    options: {
      repo: text('R'),
      base: text('B'),
      head: text('H'),
      title: text('t'),
      body: text('b'),
      'body-file': text('F'),
    },
    run: createPull,
  },
  'pr list': {
    options: { ...output, repo: text('R'), base: text('B'), head: text('H'), state: text('s'), limit: text('L') },
    run: listPulls,
  },
  'pr view': { options: { ...output, repo: text('R') }, operands: 1, run: viewPull },
  'run view': { options: { repo: text('R'), job: text('j'), 'log-failed': flag }, run: viewFailedLog },
  'api repos': { options: { hostname: text(), paginate: flag, jq: text('q') }, run: listComments },
};

appendFileSync(join(folder, 'calls.jsonl'), `${JSON.stringify(argv)}\n`);
console.log(argv[0] === '--version' ? 'gh version 2.63.0 (stand-in)' : main());

function main() {
  const name = argv
    .slice(0, 2)
    .join(' ')
    .replace(/^(api repos)\/.*/, '$1');
  const command = COMMANDS[name] ?? fail(`unknown command "${name}" for "gh"`);
  let parsed;
  try {
    parsed = parseArgs({ args: argv.slice(2), options: command.options, allowPositionals: true });
  } catch (error) {
    fail(error.message);
  }
  if (parsed.positionals.length > (command.operands ?? 0)) fail(`unknown argument "${parsed.positionals.at(-1)}"`);
  if (!state.login) fail('To get started with GitHub CLI, please run:  gh auth login', name === 'auth status' ? 1 : 4);
  if (state.hasExpiredToken) fail('gh: Bad credentials (HTTP 401)');
  const failure = state.failures[name];
  if (failure) {
    delete state.failures[name];
    save();
  }
  const printed = failure === 'before' ? undefined : command.run(parsed.values, parsed.positionals[0]);
  return failure ? fail('HTTP 502: Bad Gateway (https://api.github.com/graphql)') : printed;
}

function viewRepository(values, operand) {
  const repo = existingRepository(operand);
  const visibility = state.visibility[repo] ?? 'PRIVATE';
  const fields = { nameWithOwner: repo, url: `https://github.com/${repo}`, visibility };
  return asJson(fields, Object.keys(fields), values);
}

function createRepository(values, operand) {
  const chosen = Object.keys(values);
  if (!operand || chosen.length !== 1) fail('a name and one of `--public`, `--private`, or `--internal` are required');
  const repo = operand.includes('/') ? operand : `${state.login}/${operand}`;
  if (!/^[\w-]+\/[\w.-]+$/.test(repo)) fail(`argument error: invalid repository name "${operand}"`);
  if (existsSync(bare(repo))) fail('GraphQL: Name already exists on this account (createRepository)');
  mkdirSync(bare(repo), { recursive: true });
  git(bare(repo), 'init', '--quiet', '--bare');
  state.visibility[repo] = chosen[0].toUpperCase();
  save();
  return `https://github.com/${repo}`;
}

function createPull(values) {
  const repo = existingRepository(values.repo);
  const file = values['body-file'];
  const body = file === undefined ? values.body : readFileSync(file === '-' ? 0 : file, 'utf8');
  if (!values.title || body === undefined) fail('must provide `--title` and `--body` when not running interactively');
  if (values.title.length > 256) fail('GraphQL: Title is too long (maximum is 256 characters) (createPullRequest)');
  if (body.length > 65_536) fail('GraphQL: Body is too long (maximum is 65536 characters) (createPullRequest)');
  const label = values.head ?? git('.', 'branch', '--show-current');
  const [head, headOwner = ownerOf(repo)] = label.split(':').reverse();
  // A branch without an owner is looked for in the base repository alone.
  const forks = Object.keys(state.forks).filter((fork) => state.forks[fork] === repo);
  const source = [repo, ...forks].find((each) => ownerOf(each) === headOwner);
  const base = values.base ?? git(bare(repo), 'symbolic-ref', '--short', 'HEAD');
  const refuse = (problem) => fail(`pull request create failed: GraphQL: ${problem} (createPullRequest)`);
  const tip = (name, branch) => name && git(bare(name), 'rev-parse', '--verify', '--quiet', `refs/heads/${branch}`);
  const headRefOid = tip(source, head) || refuse("Head sha can't be blank, Head ref must be a branch");
  const baseOid = tip(repo, base) || refuse("Base sha can't be blank, Base ref must be a branch");
  if (git(bare(repo), 'rev-list', '--count', `${baseOid}..${headRefOid}`) === '0') {
    refuse(`No commits between ${base} and ${label}`);
  }
  const isSame = (pull) => pull.head === head && pull.headOwner === headOwner && pull.base === base;
  const open = pullsOf(repo).find((pull) => isSame(pull) && pull.state === 'OPEN');
  if (open) fail(`a pull request for branch "${label}" into branch "${base}" already exists:\n${open.url}`);
  const number = state.pulls.length + 1;
  const url = `https://github.com/${repo}/pull/${number}`;
  state.pulls.push({ url, number, repo, base, head, headOwner, headRefOid, title: values.title, body, state: 'OPEN' });
  save();
  return url;
}

/** As with the real one, `--head OWNER:BRANCH` matches nothing here. */
function listPulls(values) {
  const wanted = values.state ?? 'open';
  if (!['open', 'closed', 'merged', 'all'].includes(wanted)) fail(`invalid argument "${wanted}" for "-s, --state"`);
  const pulls = pullsOf(existingRepository(values.repo))
    .filter((pull) => wanted === 'all' || pull.state === wanted.toUpperCase())
    .filter((pull) => pull.head === (values.head ?? pull.head) && pull.base === (values.base ?? pull.base));
  return asJson(pulls.slice(0, Number(values.limit ?? 30)), PULL_FIELDS, values);
}

function viewPull(values, operand = git('.', 'branch', '--show-current')) {
  const pulls = pullsOf(existingRepository(/^(https:.+)\/pull\/\d+$/.exec(operand)?.[1] ?? values.repo));
  const pull = pulls.find(({ url, number, head }) => [url, String(number), head].includes(operand));
  return asJson(pull ?? fail(`no pull requests found for branch "${operand}"`), PULL_FIELDS, values);
}

function viewFailedLog({ repo, job, 'log-failed': onlyFailed }) {
  existingRepository(repo);
  if (!job) fail('run or job ID required when not running interactively');
  if (!onlyFailed) fail('this stand-in prints only --log-failed');
  const log = state.logs?.[job] ?? fail('failed to get job: HTTP 404: Not Found');
  return log.replace(/^/gm, 'test\tRun the tests\t2026-01-02T03:04:05.0000000Z ');
}

/** Pages hold 30 unless asked otherwise, and 100 at most. In a pipe, `--jq` prints a value a line. */
function listComments({ hostname = 'github.com', paginate, jq }) {
  const { pathname, searchParams } = new URL(argv[1], 'https://api.github.com');
  const [, repo, kind, number, list] = /^\/repos\/([^/]+\/[^/]+)\/(\w+)\/(\d+)\/(\w+)$/.exec(pathname) ?? [];
  if (hostname !== 'github.com') fail(`error connecting to ${hostname}`);
  const [pull, field] = [
    pullsOf(repo).find((each) => each.number === Number(number)),
    COMMENT_LISTS[`${kind}/${list}`],
  ];
  if (!pull || !field) fail('gh: Not Found (HTTP 404)');
  if (jq !== '.[]') fail(`this stand-in does not know the filter ${jq}`);
  const shown = (pull[field] ?? []).slice(0, paginate ? undefined : Math.min(searchParams.get('per_page') ?? 30, 100));
  return shown.map((each) => JSON.stringify(each)).join('\n');
}

function pullsOf(repo) {
  const pulls = state.pulls.filter((pull) => pull.repo === repo).reverse();
  return pulls.map((pull) => ({
    statusCheckRollup: [],
    ...pull,
    baseRefName: pull.base,
    headRefName: pull.head,
    headRepositoryOwner: { login: pull.headOwner },
  }));
}

/** Takes [HOST/]OWNER/REPO or a URL. Without one, gh chooses among the remotes by their names. */
function existingRepository(given) {
  const names = ['upstream', 'github', 'origin', ...git('.', 'remote').split('\n')];
  const urls = () => names.map((name) => git('.', 'config', `remote.${name}.url`));
  const named = given ?? urls().find((url) => url.includes('github.com'));
  if (!named) fail('none of the git remotes configured for this repository point to a known GitHub host');
  const parts = named.replace(/^(?:https:\/\/|git@)([^/:]+)[/:](.+?)(?:\.git)?$/, '$1/$2').split('/');
  if (![2, 3].includes(parts.length) || parts.includes(''))
    fail(`expected the "[HOST/]OWNER/REPO" format, got "${named}"`);
  if (parts.length === 3 && parts[0] !== 'github.com') fail(`error connecting to ${parts[0]}`);
  const repo = parts.slice(-2).join('/');
  if (existsSync(bare(repo))) return repo;
  return fail(`GraphQL: Could not resolve to a Repository with the name '${repo}'. (repository)`);
}

function asJson(value, known, { json, jq }) {
  const fields = json?.split(',') ?? fail('this stand-in prints only --json');
  for (const field of fields) if (!known.includes(field)) fail(`Unknown JSON field: "${field}"`);
  const pick = (item) => Object.fromEntries(fields.map((field) => [field, item[field]]));
  return select(Array.isArray(value) ? value.map(pick) : pick(value), jq);
}

function select(value, jq) {
  if (jq === undefined) return JSON.stringify(value);
  const [, first, field] = /^(\.\[0\])?\.(\w+)$/.exec(jq) ?? fail(`this stand-in does not know the filter ${jq}`);
  return (first ? value[0] : value)?.[field] ?? '';
}

function ownerOf(repo) {
  return repo.split('/')[0];
}

function bare(repo) {
  return join(folder, `${repo}.git`);
}

function git(cwd, ...args) {
  return spawnSync('git', args, { cwd, encoding: 'utf8' }).stdout.trim();
}

function save() {
  writeFileSync(`${statePath}.${process.pid}`, JSON.stringify(state));
  renameSync(`${statePath}.${process.pid}`, statePath);
}

function fail(message, exitCode = 1) {
  console.error(message);
  process.exit(exitCode);
}
