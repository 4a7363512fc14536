import {
  type AgentCapabilities,
  type ClientContext,
  type InitializeResponse,
  type McpServer,
  methods,
  type NewSessionResponse,
  RequestError,
  type SessionConfigOption,
} from '@agentclientprotocol/sdk';
import { messageOf } from '../../../base/errors.ts';
import { VERSION } from '../../../base/install.ts';
import type { Event, Order, Turn } from '../messages.ts';

const PROTOCOL_VERSION = 1;

const { session } = methods.agent;

/** We never answer this with `authenticate`, which may open a browser and wait for a person. */
export function isSignedOut(error: unknown): boolean {
  return error instanceof RequestError && error.code === RequestError.authRequired().code;
}

/** We offer neither files nor a terminal, so the agent uses its own, inside the sandbox. */
export async function greet(agent: ClientContext): Promise<InitializeResponse> {
  const answer = await agent.request(methods.agent.initialize, {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'dev-triangle', version: VERSION },
  });
  if (answer.protocolVersion === PROTOCOL_VERSION) return answer;
  throw new Error(`it speaks version ${answer.protocolVersion} of ACP, and we speak ${PROTOCOL_VERSION}`);
}

/** The earlier session if the agent can take it up, else a new one: every brief is complete in itself. */
export async function openSession(
  agent: ClientContext,
  abilities: AgentCapabilities,
  { folder, model, fallbackModels, turn }: Order,
  print: (event: Event) => void,
): Promise<string> {
  const place = { cwd: folder, mcpServers: turn ? [asMcpServer(turn.reportServer)] : [] };
  const takeUp = async (sessionId: string) => {
    const ways = [abilities.sessionCapabilities?.resume && session.resume, abilities.loadSession && session.load];
    for (const way of ways.flatMap((each) => each || [])) {
      try {
        return { ...(await agent.request(way, { ...place, sessionId })), sessionId };
      } catch (error) {
        // Agents agree on no code for a session that is gone.
        if (isSignedOut(error) || !(error instanceof RequestError)) throw error;
        print({ type: 'note', text: `${way} failed: ${messageOf(error)}` });
      }
    }
    return undefined;
  };
  const earlier = turn?.resumeSession ? await takeUp(turn.resumeSession) : undefined;
  const { sessionId, configOptions }: NewSessionResponse = earlier ?? (await agent.request(session.new, place));
  const option = configOptions?.find(({ id, category }) => (category ?? id) === 'model');
  if (model) await chooseModel(agent, sessionId, option, model);
  else if (fallbackModels && `${option?.currentValue}`.startsWith(fallbackModels)) {
    throw RequestError.authRequired(undefined, `it would send the code to the free model ${option?.currentValue}`);
  }
  print({ type: 'session', id: sessionId });
  return sessionId;
}

function asMcpServer({ env, ...server }: Turn['reportServer']): McpServer {
  return { ...server, env: Object.entries(env).map(([name, value]) => ({ name, value })) };
}

/** The code must not go to another model than the one that was asked for, so there is no going on without it. */
async function chooseModel(
  agent: ClientContext,
  sessionId: string,
  option: SessionConfigOption | undefined,
  model: string,
) {
  if (option?.type !== 'select') throw new Error('it offers no choice of model: name that in "args", not in "model"');
  const offered = option.options.flatMap((entry) => ('options' in entry ? entry.options : entry));
  const chosen = offered.find(({ value }) => value === model) ?? offered.find(({ name }) => name === model);
  if (!chosen) throw new Error(`it has no model ${model}, only ${offered.map(({ value }) => value).join(', ')}`);
  await agent.request(session.setConfigOption, { sessionId, configId: option.id, value: chosen.value });
}
