import { join } from 'node:path';
import { execa } from 'execa';
import { createWorkspace, removeWorkspace } from '../src/workspaces/workspace.ts';
import { delegated, released, suiteFile } from '../test/support/tasks.ts';
import { inSandbox, medians, ratio, time } from './measure.ts';

export default async function tasks() {
  return [await overhead(), await workspaceCost()];
}

/** The worker and the check both finish at once, so that what is measured is ours. */
function prepare(box, files, work, profile) {
  box.profile({
    worker: 'instant',
    providers: { instant: { kind: 'command', command: ['sh', '-c', work] } },
    ...profile,
  });
  return box.repo({ ...files, '.dev-triangle/verify.json': suiteFile(['test -d .dev-triangle']) });
}

const BY_HAND = `set -e
git worktree add --quiet --detach "$1/work" HEAD
(cd "$1/work" && sh -c 'echo changed >> src/0/0.txt' && git add --all && git commit --quiet -m Work)
commit=$(git -C "$1/work" rev-parse HEAD)
git update-ref refs/by-hand "$commit"
git diff --binary HEAD "$commit" > "$1/work.patch"
git worktree add --quiet --detach "$1/check" "$commit"
(cd "$1/check" && sh -c 'test -d .dev-triangle')
git worktree remove --force "$1/check"
git worktree remove --force "$1/work"`;

function overhead() {
  return inSandbox(async (box) => {
    const files = Array.from({ length: 1000 }, (_, index) => [
      `src/${index % 20}/${index}.txt`,
      `File ${index}\n`.repeat(50),
    ]);
    // Each round's change differs, so that no result can come from a cache.
    const repo = prepare(box, Object.fromEntries(files), 'echo $DEV_TRIANGLE_HANDOFF >> src/0/0.txt');
    const server = await box.connect();
    const ours = async () => {
      let card;
      const elapsed = await time(async () => {
        card = await delegated(server, repo);
      });
      if (card.status !== 'VERIFIED') throw new Error(`The task is ${card.status}: ${card.detail}`);
      await released(box, card.id);
      return elapsed;
    };
    const script = () =>
      time(() => execa('sh', ['-c', BY_HAND, 'sh', join(box.root, 'by-hand')], { cwd: repo, env: box.env }));
    return ratio('Delegate to VERIFIED on 1,000 files, against a shell script', ...(await medians(9, ours, script)), 3);
  });
}

/** 50,000 files in one commit, and 20,000 small commits after it. */
function largeHistory() {
  const data = (text) => `data ${text.length}\n${text}\n`;
  const commit = (index) => `commit refs/heads/main\ncommitter A <a@example.com> ${index + 1} +0000\n${data('Change')}`;
  const file = (index, version) =>
    `M 644 inline src/${index % 500}/${index}.txt\n${data(`${index} ${version}\n`.repeat(20))}`;
  const first = Array.from({ length: 50_000 }, (_, index) => file(index, 0));
  const later = Array.from({ length: 20_000 }, (_, index) => commit(index + 1) + file(index, 1));
  const tags = Array.from({ length: 500 }, (_, index) => `reset refs/tags/v${index}\nfrom refs/heads/main\n`);
  return [commit(0), ...first, ...later, ...tags].join('');
}

function workspaceCost() {
  return inSandbox(async (box) => {
    const [repoPath, folder] = [join(box.root, 'large'), join(box.root, 'copy')];
    box.git(box.root, 'init', '--quiet', repoPath);
    await execa('git', ['fast-import', '--quiet'], { cwd: repoPath, env: box.env, input: largeHistory() });
    const commit = box.git(repoPath, 'rev-parse', 'main');
    const timed = (make) => async () => {
      const elapsed = await time(make);
      await removeWorkspace(folder);
      return elapsed;
    };
    const ours = timed(() => createWorkspace({ repoPath, folder, commit }));
    const gits = timed(() => execa('git', ['worktree', 'add', '--detach', folder], { cwd: repoPath, env: box.env }));
    const name = 'A workspace of 50,000 files and 20,000 commits, against `git worktree add`';
    return ratio(name, ...(await medians(5, ours, gits)), 1.5);
  });
}
