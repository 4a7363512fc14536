import { setImmediate as afterPending } from 'node:timers/promises';
import {
  type ClientContext,
  methods,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type StopReason,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import type { Event, Order } from '../messages.ts';
import { objectionTo } from './permissions.ts';
import { tokensIn, usageIn } from './usage.ts';

const MAX_REMINDERS = 5;
const MAX_MESSAGE_CHARS = 100_000;

/** The protocol has no reason for stopping that means failure, so some agents make the error their last message. */
const ERROR_AS_MESSAGE = /^(API )?Error: /;
/** An agent's remark of its own, such as that it retries, which comes like a word of the model's. */
const REMARK = /^(Info|Warning): /;

const CUT_SHORT: Record<Exclude<StopReason, 'end_turn'>, string> = {
  max_tokens: 'the model wrote as much as it may in one answer',
  max_turn_requests: 'it called the model as often as it may in one turn',
  refusal: 'the model declined to go on',
  cancelled: 'it called off its own turn',
};

/** One run's talk with the agent: our prompt, what it tells and asks meanwhile, and how that ends. */
export class Conversation {
  /** Set from the prompt on. What comes before it is the history of a session that is being loaded. */
  #session: { agent: ClientContext; sessionId: string } | undefined;
  #isCancelled = false;
  #hasActed = false;
  /** Printed whole, since a secret that is cut in two would go unrecognised in the log. */
  #message = '';
  #messageId: string | null | undefined;
  /** The turn's latest refusal, and whether another call has begun since. */
  #refusal: { objection: string; toolCallId: string; isFollowed?: boolean } | undefined;
  readonly #openCalls = new Map<string, ToolCallUpdate[]>();
  readonly #order: Order;
  readonly #print: (event: Event) => void;

  constructor(order: Order, print: (event: Event) => void) {
    this.#order = order;
    this.#print = print;
  }

  /** Throws if the turn failed. Most agents end it at a refusal, to hear from their user, so we tell them to go on. */
  async takeTurn(agent: ClientContext, sessionId: string, prompt: string): Promise<void> {
    await afterPending();
    this.#session = { agent, sessionId };
    let text = prompt;
    for (let reminders = 0; !this.#isCancelled; reminders++) {
      this.#refusal = undefined;
      const answer = await agent.request(methods.agent.session.prompt, { sessionId, prompt: [{ type: 'text', text }] });
      await afterPending();
      for (const event of tokensIn(answer, 'answer')) this.#print(event);
      if (this.#isCancelled) return;
      if (ERROR_AS_MESSAGE.test(this.#message)) throw new Error(this.#takeMessage());
      const objection = this.#objectionThatEnded(answer.stopReason);
      this.flush();
      if (!objection && answer.stopReason !== 'end_turn') throw new Error(CUT_SHORT[answer.stopReason]);
      if (!this.#hasActed) throw new Error('its turn was empty, as after a failed call of the model');
      if (!objection || reminders === MAX_REMINDERS) return this.#print({ type: 'done' });
      text =
        `Your last request was refused by a rule, not by a person: ${objection}. Go on without it, inside ` +
        `${this.#order.folder}. If you had finished, give your last message again.`;
    }
  }

  async cancel(): Promise<void> {
    this.#isCancelled = true;
    const { agent, sessionId } = this.#session ?? {};
    if (sessionId) await agent?.notify(methods.agent.session.cancel, { sessionId });
  }

  hear({ sessionId, update }: SessionNotification): void {
    if (!this.#session) return;
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      if (update.sessionUpdate === 'tool_call') this.#beginCall(update.toolCallId);
      this.#follow(update);
    }
    // An agent's helpers have sessions of their own, whose words are not its answer.
    if (sessionId !== this.#session.sessionId) return;
    for (const event of usageIn(update)) this.#print(event);
    if (update.sessionUpdate === 'notice')
      this.#print({ type: 'note', text: `${update.title} ${update.description ?? ''}` });
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      if (update.messageId !== this.#messageId || this.#message.length > MAX_MESSAGE_CHARS) this.flush();
      this.#messageId = update.messageId;
      if (!this.#message && REMARK.test(update.content.text)) this.#print({ type: 'note', text: update.content.text });
      else this.#message += update.content.text;
    }
  }

  /** Only for this once, either way: "always" would be stored in the user's settings. */
  async answer({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const { folder, turn } = this.#order;
    if (!turn || this.#isCancelled) return { outcome: { outcome: 'cancelled' } };
    const once = (kind: string) => options.find((option) => option.kind === kind);
    const accounts = [...(this.#openCalls.get(toolCall.toolCallId) ?? []), toolCall];
    const objection = once('allow_once')
      ? await objectionTo(accounts, { ...turn, folder })
      : 'it cannot be allowed just once';
    this.#hasActed = true;
    if (objection) {
      this.#refusal = { objection, toolCallId: toolCall.toolCallId };
      this.#print({ type: 'refused', action: `${titleOf(accounts)} (${objection})` });
    }
    const chosen = this.#isCancelled ? undefined : once(objection ? 'reject_once' : 'allow_once');
    return { outcome: chosen ? { outcome: 'selected', optionId: chosen.optionId } : { outcome: 'cancelled' } };
  }

  /** Prints the message that has been arriving. */
  flush(): void {
    const text = this.#takeMessage();
    if (!text) return;
    this.#hasActed = true;
    this.#print({ type: 'message', text });
  }

  #takeMessage(): string {
    const text = this.#message.trim();
    this.#message = '';
    return text;
  }

  #beginCall(toolCallId: string): void {
    this.flush();
    this.#hasActed = true;
    // A call may be announced after its request has been answered.
    if (this.#refusal && this.#refusal.toolCallId !== toolCallId) this.#refusal.isFollowed = true;
  }

  /** A later call alone does not show that the agent went on: the model may have made both in one answer. */
  #objectionThatEnded(stopReason: StopReason): string | undefined {
    const wentOn = this.#refusal?.isFollowed && this.#message.trim() !== '';
    return !wentOn && ['end_turn', 'cancelled'].includes(stopReason) ? this.#refusal?.objection : undefined;
  }

  /** Keeps a call's first and latest state, and prints it once it is over. */
  #follow(update: ToolCallUpdate): void {
    const [first = update, latest] = this.#openCalls.get(update.toolCallId) ?? [];
    const call = { ...first, ...latest, ...update };
    const { toolCallId, status, rawInput: input, rawOutput, content } = call;
    this.#openCalls.set(toolCallId, [first, call]);
    if (status !== 'completed' && status !== 'failed') return;
    this.#openCalls.delete(toolCallId);
    this.#print({ type: 'tool', title: titleOf([call]), status, input, output: rawOutput ?? content });
  }
}

function titleOf(accounts: ToolCallUpdate[]): string {
  return accounts.find(({ title }) => title)?.title ?? 'a tool';
}
