import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { processTable } from '../../../src/system/process-table.ts';
import { signal } from '../../../src/system/process-tree.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { NODE_PROJECT } from '../../support/tasks.ts';
import { createDatabase } from './postgres.ts';
import { startProxy } from './proxy.ts';

/** A fresh database on `server`, one bare remote with `files` on main, and machines that each have their own HOME. */
export async function createTeam(server, { files = NODE_PROJECT } = {}) {
  const database = await createDatabase(server);
  const host = createSandbox();
  const [boxes, proxies] = [[host], []];

  /** A bare repository, and `push` for a teammate who uses git alone. */
  function createRemote(name, content) {
    const [url, work] = [join(host.root, `${name}.git`), host.repo(content, name)];
    host.git(host.root, 'clone', '--quiet', '--bare', work, url);
    return {
      url,
      git: (...args) => host.git(url, ...args),
      push(change, message) {
        host.git(work, 'pull', '--quiet', '--ff-only', url, 'main');
        const commit = host.commit(work, change, message);
        host.git(work, 'push', '--quiet', url, 'main');
        return commit;
      },
    };
  }
  const remote = createRemote('app', files);

  return {
    database,
    remote,
    createRemote,

    /** A sandbox (createSandbox) that reaches the database as `role`: with `proxied`, through its own `proxy`. */
    async machine(role, { proxied = false, env } = {}) {
      const proxy = proxied ? await startProxy(server) : undefined;
      const box = createSandbox({ DEV_TRIANGLE_DATABASE_URL: database.url(role, proxy), ...env });
      boxes.push(box);
      if (proxy) proxies.push(proxy);
      return {
        ...box,
        proxy,
        /** Returns the path of a new checkout, in which this role is the author. */
        clone({ url } = remote, name = 'repo') {
          const author = ['-c', `user.name=${role}`, '-c', `user.email=${role}@example.com`];
          box.git(box.root, 'clone', '--quiet', ...author, url, name);
          return join(box.root, name);
        },
        /** Resolves once the runner takes work. It offers what `box.profile` has saved. */
        startRunner: (flags) => launchRunner(box, { repos: [remote.url], ...flags }).ready(),
        /** Signals every process of this machine, as when it sleeps, wakes or loses power. */
        async signalAll(name) {
          const marked = await processTable.marked(`HOME=${box.userHome}`, await processTable.rows());
          for (const { pid } of marked) signal(pid, name);
        },
      };
    },

    async dispose() {
      await Promise.all(boxes.map((box) => box.dispose()));
      for (const proxy of proxies) proxy.close();
      await database.drop();
    },
  };
}

/** Starts `dev-triangle runner`. `flags` are its own: name, slots and lease. */
function launchRunner(box, { repos, ...flags }) {
  const named = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, `${value}`],
  );
  // execa would follow a SIGTERM with SIGKILL, and a drain may take longer than it waits.
  const options = { buffer: false, forceKillAfterDelay: false };
  const child = box.cli(['runner', ...repos.flatMap((url) => ['--repo', url]), ...named], options);
  const news = new EventEmitter().setMaxListeners(0);
  let [output, hasExited] = ['', false];
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
      news.emit('news');
    });
  }
  const exited = child.then(({ exitCode, signal }) => {
    hasExited = true;
    news.emit('news');
    return { exitCode, signal };
  });

  const runner = {
    pid: child.pid,
    /** Resolves with `{exitCode, signal}`. */
    exited,
    output: () => output,
    signal: (name) => child.kill(name),
    /** Has it finish, so that another machine does what comes next. */
    drain() {
      child.kill('SIGTERM');
      return exited;
    },
    /** Waits until it has printed `text` that many times. */
    async said(text, times = 1) {
      while (output.split(text).length <= times) {
        if (hasExited) throw new Error(`The runner ended without saying "${text}":\n${output}`);
        await once(news, 'news');
      }
    },
    /** It is ready once more for each lease that it has lost. */
    ready: (times) => runner.said('is ready', times).then(() => runner),
  };
  return runner;
}
