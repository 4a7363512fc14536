import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const GITHUB = 'https://github.com/';

/** Where the sandbox's stand-in for GitHub keeps `owner/name`. */
export function barePath(box, fullName) {
  return join(box.root, 'github', `${fullName}.git`);
}

/**
 * Gives `repo` the remote https://github.com/FULL_NAME.git, which git rewrites to a bare repository in the sandbox,
 * and pushes the current branch there.
 */
export function hostOnGitHub(box, repo, fullName = 'acme/app') {
  const [bare, url] = [barePath(box, fullName), `${GITHUB}${fullName}.git`];
  mkdirSync(bare, { recursive: true });
  box.git(bare, 'init', '--quiet', '--bare', '--template=');
  // In the repository's own configuration, so that it also holds for a git that has another HOME.
  box.git(repo, 'config', ...rewriteRule(box));
  box.git(repo, 'remote', 'add', 'origin', url);
  box.git(repo, 'push', '--quiet', '--set-upstream', 'origin', 'HEAD');
  return { bare, url, fullName };
}

/**
 * Puts the fake `gh` on the sandbox's PATH, and sends every github.com URL to the sandbox. `settings` are `login`
 * (null: signed out) and `failures`, such as `{'pr create': 'before'}` or `'after'` acting, each used once.
 */
export function installGh(box, settings = {}) {
  const folder = join(box.root, 'github');
  const path = join(folder, 'state.json');
  mkdirSync(folder, { recursive: true });
  const state = () => JSON.parse(readFileSync(path, 'utf8'));
  const set = (fields) => writeFileSync(path, JSON.stringify({ ...(existsSync(path) && state()), ...fields }));
  set({ login: 'acme', failures: {}, visibility: {}, forks: {}, pulls: [], ...settings });
  box.git(box.root, 'config', '--global', ...rewriteRule(box));
  box.install('gh', fileURLToPath(new URL('gh.mjs', import.meta.url)), folder);
  const log = join(folder, 'calls.jsonl');
  return {
    set,
    /** Each has url, number, repo, base, head, headOwner, headRefOid, title, body and state. */
    pulls: () => state().pulls,
    /** Sets the first pull request's `state`, `statusCheckRollup`, `reviews`, `lineComments` or `comments`. */
    amend: (fields) => set({ pulls: state().pulls.with(0, { ...state().pulls[0], ...fields }) }),
    /** Forks `parent` as `fullName`, and returns the fork's URL. */
    fork(parent, fullName) {
      box.git(box.root, 'clone', '--quiet', '--bare', barePath(box, parent), barePath(box, fullName));
      set({ forks: { ...state().forks, [fullName]: parent } });
      return `${GITHUB}${fullName}.git`;
    },
    visibility: (fullName) => state().visibility[fullName],
    calls: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []).map((line) => JSON.parse(line)),
  };
}

function rewriteRule(box) {
  return [`url.${join(box.root, 'github').replaceAll('\\', '/')}/.insteadOf`, GITHUB];
}
