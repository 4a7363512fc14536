import { existsSync, readFileSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';

/** Has the bare remote keep a reflog and note every push of a runner, and adds a teammate who uses git alone. */
export function watchRemote({ url, git }, desk, witness) {
  const folder = desk.root;
  const clone = desk.clone();
  git('config', 'core.logAllRefUpdates', 'true');
  writeFileSync(join(folder, 'pushes.jsonl'), '');
  const hook = (moment) => `"${process.execPath}" "${join(import.meta.dirname, 'hook.mjs')}" ${moment} "${folder}"`;
  const ofRunners = `[ "$HOME" != "${desk.userHome}" ] || exit 0`;
  const scripts = {
    connect: `${hook('connecting')}; exec git-receive-pack "$@"`,
    'pre-receive': `${ofRunners}; exec ${hook('before')}`,
    'reference-transaction': `${ofRunners}; [ $1 != committed ] || exec ${hook('after')}`,
  };
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(join(url, 'hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  let turn = Promise.resolve();

  async function push() {
    const name = `teammate-${crypto.randomUUID()}`;
    const script = `git fetch -q && git reset -q --hard origin/main && echo "slot $0" > parts/$0 && git add parts &&
      git commit -qm "Add $0" && git push -q origin main && git rev-parse HEAD`;
    const options = { cwd: clone, env: desk.env, extendEnv: false, reject: false };
    const { failed, stdout } = await execa('sh', ['-c', script, name], options);
    if (!failed) witness.teammate.push(stdout);
    return !failed;
  }

  return {
    url,
    pushes: join(folder, 'pushes.jsonl'),
    /** git has no hook for the moment at which a push connects, so the machine is told to go through a script. */
    admit: (box) => box.git(box.root, 'config', '--global', 'remote.origin.receivepack', join(url, 'hooks/connect')),
    /** False when a landing got there first. */
    teammatePushes() {
      turn = turn.then(push);
      return turn;
    },

    /** Holds the next push at `moment` for as long as `act(HOME of the pusher, letGo)` takes, unless `isOver` first. */
    async ambush(moment, isOver, act) {
      const [trap, held] = [join(folder, `trap ${moment}`), join(folder, `held ${moment}`)];
      const letGo = () => rmSync(held, { force: true });
      writeFileSync(trap, '');
      while (!existsSync(held)) {
        if (isOver() && isRemoved(trap)) return;
        await sleep(30);
      }
      await act(readFileSync(held, 'utf8'), letGo).finally(letGo);
    },
  };
}

function isRemoved(path) {
  try {
    unlinkSync(path);
    return true;
  } catch {
    return false;
  }
}
