import * as z from 'zod';
import type { Usage } from '../../../ledger/common.ts';
import { tryParseJson } from '../../base/json.ts';
import { redact } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import { CallFailure, call, download } from '../cloud/http.ts';
import { isLimit, limitOf } from '../cloud/limits.ts';
import { doneOrAsking } from '../cloud/questions.ts';
import type { Connection } from '../cloud/service.ts';
import type { CloudState } from '../cloud-contract.ts';
import { agentPath, getAgent, type Run, runSchema } from './api.ts';

const count = z.number().default(0);
const usageSchema = z.object({
  runs: z.array(
    z.object({
      id: z.string(),
      usage: z.object({ inputTokens: count, cacheReadTokens: count, cacheWriteTokens: count, outputTokens: count }),
      cost: z.object({ rawCostCents: count, chargedCents: z.number() }).optional(),
    }),
  ),
});
const toolCallSchema = z.object({ name: z.string(), status: z.string(), args: z.unknown().optional() });
const eventSchema = z.union([
  z.object({ text: z.string() }),
  toolCallSchema,
  z.object({ data: toolCallSchema }).transform(({ data }) => data),
]);

/** The cursor is the id of a run. A key has few requests a minute, so a poll of a run at work takes only one. */
export async function observeAgent(connection: Connection, id: string, cursor?: string): Promise<CloudState> {
  const runId = cursor ?? (await getAgent(connection, id)).latestRunId;
  if (!runId) return { phase: 'working' };
  const run = await call(connection, { path: agentPath(id, 'runs', runId) }, runSchema);
  const branch = run.git?.branches.find((each) => each.branch)?.branch;
  const ending = endingOf(run);
  if (!ending) return { phase: 'working', branch };
  const activities = await unlessWithheld(connection, readStream(connection, id, runId));
  return { ...ending, branch, activities, usage: await unlessWithheld(connection, usageOf(connection, id, runId)) };
}

function endingOf({ status, result, error }: Run): CloudState | undefined {
  switch (status) {
    case 'FINISHED':
      return doneOrAsking(result);
    case 'EXPIRED':
      return { phase: 'interrupted', text: 'The run expired at Cursor.' };
    case 'CANCELLED':
      return { phase: 'failed', text: 'The run was cancelled at Cursor.' };
    case 'ERROR': {
      const text = `Cursor could not go on: ${error?.message ?? result ?? 'It gave no reason.'}`;
      return isLimit(error?.code)
        ? { phase: 'quota', text, limit: limitOf(error?.code, text) }
        : { phase: 'interrupted', text };
    }
    default:
      return undefined;
  }
}

/** A stream expires, and not every key may read usage. Neither is worth holding up the work for. */
function unlessWithheld<T>({ signal }: Connection, reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error) => {
    if (error instanceof CallFailure && !signal.aborted) return undefined;
    throw error;
  });
}

/** Billing can lag behind the end of a run, so zeros are unknown. A charge of nothing for priced work is the plan's. */
async function usageOf(connection: Connection, id: string, runId: string): Promise<Usage | undefined> {
  const { runs } = await call(connection, { path: agentPath(id, 'usage'), query: { runId } }, usageSchema);
  const { usage, cost } = runs.find((run) => run.id === runId) ?? {};
  if (!usage?.outputTokens) return undefined;
  return {
    inputTokens: usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
    outputTokens: usage.outputTokens,
    costUsd: cost?.chargedCents || cost?.rawCostCents ? cost.chargedCents / 100 : undefined,
  };
}

/** The stream of a run that has ended replays it, and closes. What the agent says comes in pieces. */
async function readStream(connection: Connection, id: string, runId: string): Promise<string[]> {
  const request = { path: agentPath(id, 'runs', runId, 'stream'), headers: { accept: 'text/event-stream' } };
  const activities = [''];
  for (const block of (await download(connection, request)).toString().split(/\r?\n\r?\n/)) {
    if (!/^event: ?(assistant|tool_call)\s*$/m.test(block)) continue;
    const data = [...block.matchAll(/^data: ?(.*)$/gm)].map(([, line]) => line).join('\n');
    const event = eventSchema.safeParse(tryParseJson(data)).data;
    if (event && 'text' in event) activities.push(`${activities.pop()}${event.text}`);
    else if (event && event.status !== 'running') {
      activities.push(`> ${event.name} ${clip(redact(JSON.stringify(event.args ?? {})), 500)}`, '');
    }
  }
  return activities.filter(Boolean);
}
