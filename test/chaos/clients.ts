import { setTimeout as sleep } from 'node:timers/promises';

const RETRY_MS = 200;
const CONNECT_MS = 15_000;
/** No fault explains these, so asking again would only hide them. */
const HOPELESS = ['not_found', 'invalid_arguments', 'ledger_damaged', 'archive_damaged', 'record_damaged'];

/** Several servers of one kind on the same home. Calls take turns, and a server that has died is started again. */
export function serverPool(box, kind, size, { signal, onRefusal, onAnswer }) {
  const slots = Array.from({ length: size });
  let turn = 0;

  /** `{answer}`, `{refusal}`, or neither when the server died first: the call may then have acted or not. */
  async function attempt(tool, input) {
    signal.throwIfAborted();
    const slot = turn++ % size;
    slots[slot] ??= connect(box, kind);
    const connecting = slots[slot];
    try {
      const { isError, structuredContent } = await (await connecting).raw(tool, input);
      if (isError) onRefusal(tool, structuredContent);
      else onAnswer?.(tool, input, structuredContent);
      return { [isError ? 'refusal' : 'answer']: structuredContent };
    } catch {
      if (slots[slot] === connecting) slots[slot] = undefined;
      return {};
    }
  }

  return {
    attempt,
    /** For calls that are safe to repeat. */
    async insist(tool, input) {
      for (;;) {
        const { answer, refusal } = await attempt(tool, input);
        if (answer) return answer;
        if (HOPELESS.includes(refusal?.code)) throw new Error(`${tool} answered ${refusal.code}: ${refusal.error}`);
        await sleep(RETRY_MS);
      }
    },
    close: () => Promise.allSettled(slots.map(async (connecting) => (await connecting)?.client.close())),
  };
}

/** The SDK's client never finishes connecting to a server that was killed right after its first answer. */
async function connect(box, kind) {
  const connecting = box.connect(kind);
  const server = await Promise.race([connecting, sleep(CONNECT_MS, undefined, { ref: false })]);
  if (server) return server;
  connecting.then(({ client }) => client.close()).catch(() => {});
  throw new Error(`the ${kind} server did not answer`);
}
