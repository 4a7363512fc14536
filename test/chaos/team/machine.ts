import { setTimeout as sleep } from 'node:timers/promises';
import { folderOf, processesOf, send } from '../processes.ts';

/** A machine with one runner, which is started again after each fault. Its runner has no reason of its own to exit. */
export function runnerMachine(box, flags, { remote, witness, signal }) {
  const { name } = flags;
  const ended = new Promise((resolve) => signal.addEventListener('abort', resolve));
  let runner;

  /** The remote is a folder, so its git is a child of the pusher's. It counts as another machine all the same. */
  const own = () => processesOf(box.userHome).filter((each) => !isOfRemote(each, remote.url));

  /** Until none is found, since one may have forked meanwhile. */
  function stopAll() {
    const stopped = new Map();
    for (let found = own(); found.length > 0; found = own().filter(({ pid }) => !stopped.has(pid))) {
      for (const each of found) stopped.set(each.pid, each);
      for (const each of found) send(each, 'SIGSTOP');
    }
    return [...stopped.values()];
  }

  async function exitOf(how) {
    runner.isToExit = true;
    await how();
    return Promise.race([runner.exited, ended]);
  }

  const machine = {
    ...box,
    name,
    /** The kind of fault that it is under. */
    fault: undefined,

    /** A runner that has never reached its database gives up, so this tries again as a service manager would. */
    async start() {
      while (!signal.aborted) {
        const started = await Promise.race([box.startRunner(flags).catch((error) => ({ error })), ended]);
        if (started.error) {
          witness.runs.push({ name, output: started.error.message, neverStarted: true });
          await sleep(300);
        } else if (!signal.aborted) {
          runner = started;
          started.exited.then((exit) => {
            witness.runs.push({ name, output: started.output(), ...exit, wasToExit: started.isToExit });
          });
          return;
        }
      }
    },

    killRunner: () => exitOf(() => runner.signal('SIGKILL')),
    killAll: () =>
      exitOf(() => {
        const victims = stopAll();
        for (const each of victims) send(each, 'SIGKILL');
        witness.killed.push(...victims.filter(({ role }) => role === 'supervisor'));
      }),
    /** With `isHasty`, a second signal follows, which has it hand its jobs on. */
    drain: (isHasty) =>
      exitOf(async () => {
        runner.signal('SIGTERM');
        if (isHasty) await sleep(300).then(() => runner.signal('SIGTERM'));
      }),

    async pauseRunner(ms) {
      runner.signal('SIGSTOP');
      await sleep(ms);
      runner.signal('SIGCONT');
    },

    async freeze(ms) {
      const from = Date.now();
      const stopped = stopAll();
      await sleep(ms);
      for (const each of stopped) send(each, 'SIGCONT');
      witness.freezes.push({ home: box.userHome, from, to: Date.now() });
    },
  };
  return machine;
}

function isOfRemote(process, folder) {
  return /git[- ]receive-pack/.test(process.command) || folderOf(process).startsWith(folder);
}
