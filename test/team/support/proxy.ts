import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** The network between one machine and a scratch server. It runs in this process, so keep the event loop turning. */
export async function startProxy({ port }) {
  const sockets = new Set();
  const bereft = new Set();
  let state = 'open';

  function forward(from, to) {
    sockets.add(from);
    from.on('data', (bytes) => to.write(bytes));
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      // A stalled network does not tell one end that the other has gone.
      if (state === 'stalled') bereft.add(to);
      else to.end();
    });
    if (state === 'stalled') from.pause();
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'refusing') return void client.resetAndDestroy();
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    forward(client, upstream);
    forward(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function cut() {
    for (const socket of sockets) socket.destroy();
  }

  return {
    port: server.address().port,
    /** Breaks the connections that there are. */
    cut,
    /** Breaks them, and every new one until `resume`. */
    refuse() {
      state = 'refusing';
      cut();
    },
    /** Holds back every byte, of new connections too, and tells nobody. `resume` delivers them late, `cut` never. */
    stall() {
      state = 'stalled';
      for (const socket of sockets) socket.pause();
    },
    resume() {
      state = 'open';
      for (const socket of sockets) socket.resume();
      for (const socket of bereft) socket.end();
      bereft.clear();
    },
    close() {
      cut();
      server.close();
    },
  };
}
