import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, type JSONRPCMessage, JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import { TriangleError } from './errors.ts';
import { tryParseJson } from './json.ts';
import { LineSplitter } from './lines.ts';
import { formatBytes } from './text.ts';
import { isRecord } from './validate.ts';

const MAX_MESSAGE_BYTES = 4 * 2 ** 20;

/**
 * MCP over stdio. The SDK's transport closes the connection on an oversized message and leaves a malformed one
 * unanswered; this one refuses the message and goes on. `refuseCall` renders the refusal of a tool call.
 */
export function stdioTransport(refuseCall: (error: TriangleError) => Record<string, unknown>): Transport {
  const write = (message: object) => void process.stdout.write(`${JSON.stringify(message)}\n`);
  const refuse = (id: unknown, code: ErrorCode, message: string) =>
    write({ jsonrpc: '2.0', id: id ?? null, error: { code, message } });

  const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
    line(text) {
      if (text.trim() === '') return;
      const value = tryParseJson(text.replace(/^\ufeff/, ''));
      const message = JSONRPCMessageSchema.safeParse(value);
      if (message.success) transport.onmessage?.(message.data);
      else if (value === undefined) refuse(null, ErrorCode.ParseError, 'Not JSON. Send one JSON-RPC message a line.');
      else refuse(isRecord(value) ? value.id : null, ErrorCode.InvalidRequest, 'Not a JSON-RPC 2.0 message.');
    },
    overlong(head, tail, bytes) {
      // Clients put the id either before the parameters or last.
      const written =
        /"id"\s*:\s*(\d+|"[^"]*")/.exec(head.split('"params"')[0] ?? '') ??
        /"id"\s*:\s*(\d+|"[^"]*")[^{}]*\}\s*$/.exec(tail);
      const id = tryParseJson(written?.[1] ?? '');
      const sizes = `${formatBytes(bytes)}, over the limit of ${formatBytes(MAX_MESSAGE_BYTES)}`;
      const error = new TriangleError('too_large', `The request is ${sizes}. Send less, or a file's path instead.`);
      if (id !== undefined && `${head}${tail}`.includes('"tools/call"')) {
        write({ jsonrpc: '2.0', id, result: refuseCall(error) });
      } else {
        refuse(id, ErrorCode.InvalidRequest, error.message);
      }
    },
  });

  const transport: Transport = {
    async start() {
      process.stdin.on('data', (chunk: Buffer) => lines.push(chunk));
      process.stdin.once('end', () => {
        lines.flush();
        // Calls that are already on their way get a moment to answer; waits must not keep the process alive.
        setTimeout(() => void transport.close(), 1000).unref();
      });
      process.stdout.on('error', () => void transport.close());
    },
    send: async (message: JSONRPCMessage) => write(message),
    async close() {
      process.stdin.destroy();
      transport.onclose?.();
    },
  };
  return transport;
}
