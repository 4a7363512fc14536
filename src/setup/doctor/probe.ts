import * as z from 'zod';
import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { VERSION } from '../../base/install.ts';
import { tryParseJson } from '../../base/json.ts';
import { clip, oneLine } from '../../base/text.ts';
import { run } from '../../system/process.ts';

const TIMEOUT_MS = 30_000;
const MAX_OUTPUT_BYTES = 2 ** 20;

const clientInfo = { name: 'dev-triangle-doctor', version: VERSION };
const CONVERSATION = [
  { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
];

const greeting = z.object({ result: z.object({ serverInfo: z.object({ version: z.string() }) }) });
const toolList = z.object({ result: z.object({ tools: z.array(z.unknown()).min(1) }) });

/** Starts one of our servers as a client would, and has it list its tools. It ends when its input does. */
export async function probeServer(
  { command, args }: { command: string; args: string[] },
  env: Env,
): Promise<{ version: string; tools: number }> {
  const input = CONVERSATION.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
  const result = await run(command, args, { env, input, timeoutMs: TIMEOUT_MS, maxOutputBytes: MAX_OUTPUT_BYTES });
  const replies = result.stdout.split('\n').map(tryParseJson);
  const [hello] = replies.flatMap((reply) => greeting.safeParse(reply).data ?? []);
  const [list] = replies.flatMap((reply) => toolList.safeParse(reply).data ?? []);
  if (hello && list) return { version: hello.result.serverInfo.version, tools: list.result.tools.length };

  const complaint = /^.*Error\b.*$/m.exec(result.stderr)?.[0] ?? result.stderr;
  const cause = result.timedOut ? 'it timed out' : clip(oneLine(complaint), 300) || `exit code ${result.exitCode}`;
  throw new TriangleError('start_failed', `The server did not list its tools (${cause}). Install dev-triangle again.`);
}
