import { fstatSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ClientContext, client, methods, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import { messageOf } from '../../../base/errors.ts';
import { startPiped } from '../../../system/piped.ts';
import { type Event, type Order, orderSchema } from '../messages.ts';
import { Conversation } from './conversation.ts';
import { greet, isSignedOut, openSession } from './session.ts';

const LOOK_MS = 100;
/** How long the agent has to confirm a cancel. It is within the time that a run which is asked to stop is given. */
const CANCEL_MS = 1500;
/** As after SIGTERM, which tells a supervisor that adopts the run that it was cut short. */
const STOPPED = 128 + 15;

/** The protocol has no code for a usage limit. These are what the adapters for Codex and Claude put in an error. */
const LIMIT_DATA = /"(usageLimitExceeded|rate_limit|billing_error)"/;

function print(event: Event): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

/** Starts the agent, carries out the order on stdin, and returns the code to exit with. */
export async function runClient([command = '', ...args]: string[]): Promise<number> {
  const input = await buffer(process.stdin);
  const order = orderSchema.parse(JSON.parse(input.subarray(0, input.indexOf('\n')).toString()));
  const stopping = stopRequest(input.indexOf('\n') + 1);
  const program = await startPiped(command, args).catch((error) => print({ type: 'failed', cause: messageOf(error) }));
  if (!program) return 127;

  const conversation = new Conversation(order, print);
  const { agent, signal: closed } = client({ name: 'dev-triangle' })
    .onNotification(methods.client.session.update, ({ params }) => conversation.hear(params))
    .onRequest(methods.client.session.requestPermission, ({ params }) => conversation.answer(params))
    .connect(ndJsonStream(Writable.toWeb(program.stdin), Readable.toWeb(program.stdout)));

  const work = carryOut(order, agent, conversation).then(
    () => 'finished',
    (error) => {
      conversation.flush();
      // What an agent that has gone away said last is on stderr, and tells more than the broken pipe does.
      if (closed.aborted && !(error instanceof RequestError)) return 'gone';
      print(failureFrom(error));
      return 'failed';
    },
  );
  const ending = await Promise.race([work, stopping]);
  if (ending === 'stopped') await Promise.race([Promise.allSettled([conversation.cancel(), work]), sleep(CANCEL_MS)]);
  conversation.flush();
  const exitCode = await program.end();
  return { finished: 0, failed: 1, stopped: STOPPED }[ending] ?? (exitCode || 1);
}

async function carryOut(order: Order, agent: ClientContext, conversation: Conversation): Promise<void> {
  const { agentInfo, agentCapabilities: abilities = {} } = await greet(agent);
  print({ type: 'agent', version: agentInfo?.version });
  const sessionId = await openSession(agent, abilities, order, print);
  if (order.turn) return conversation.takeTurn(agent, sessionId, order.turn.prompt);
  // It was opened only to see that it could be.
  if (abilities.sessionCapabilities?.delete) {
    await agent.request(methods.agent.session.delete, { sessionId }).catch(() => {});
  }
}

/** Resolves when a line is added to stdin after the order, or on SIGTERM. */
function stopRequest(orderBytes: number): Promise<'stopped'> {
  return new Promise((resolve) => {
    process.on('SIGTERM', () => resolve('stopped'));
    setInterval(() => fstatSync(0).size > orderBytes && resolve('stopped'), LOOK_MS);
  });
}

function failureFrom(error: unknown): Event {
  const data = error instanceof RequestError && error.data ? JSON.stringify(error.data) : '';
  const ending = LIMIT_DATA.test(data) ? 'quota' : isSignedOut(error) ? 'auth' : undefined;
  return { type: 'failed', cause: `${messageOf(error)} ${data}`.trim(), ending };
}
