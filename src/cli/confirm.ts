import { createInterface } from 'node:readline/promises';

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

/** Asks on the terminal. Enter gives `byDefault`; Ctrl-C and Ctrl-D are a no. */
export async function confirm(question: string, byDefault: boolean): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  const asked = terminal.question(`\n${question} ${byDefault ? '[Y/n]' : '[y/N]'} `).catch(() => undefined);
  const answer = (await Promise.race([asked, closed]))?.trim();
  terminal.close();
  // No Enter has ended the question's line.
  if (answer === undefined) process.stdout.write('\n');
  return answer === '' ? byDefault : /^y(es)?$/i.test(answer ?? '');
}
