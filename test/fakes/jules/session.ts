import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { failedPrecondition, timestamp } from './protocol.ts';
import { openWorkspace } from './workspace.ts';

/** One stretch of work: the first follows the plan's approval, and each later one a message. */
interface Round {
  /** Awaited before the service shows any reaction. Until then the session keeps its old state. */
  hold?: () => Promise<unknown>;
  /** A revised plan. As on the service, it runs without approval. */
  plan?: string[];
  /** Asked before any edit. The answer goes on with this same round. */
  question?: string;
  /** How many progress activities come first. Each repeats the patch so far. */
  chatter?: number;
  /** `{path: content}`, where null deletes; or a function that edits the folder that it is given. */
  files?: Record<string, unknown> | ((folder: string) => void);
  /** The agent's last word. */
  say?: string;
  /** Ends FAILED for this reason. */
  fail?: string;
  /** Does the work, but stays IN_PROGRESS. */
  stuck?: boolean;
}

export interface Script {
  /** The titles of the plan's steps. */
  plan?: string[];
  /** Past the end of the list, a round changes nothing. A function is given the round's number and the messages. */
  rounds?: Round[] | ((index: number, messages: string[]) => Round);
  /** Reads COMPLETED while its plan awaits approval. */
  idles?: boolean;
  /** Approvals that answer `{}` and change nothing. */
  ignoredApprovals?: number;
  /** Leaves `outputs` empty, so that only the activities hold the patch. */
  noOutputs?: boolean;
  /** How many reads of the activities answer 404 after the create. */
  notFoundReads?: number;
}

export class Session {
  /** 20 digits: more than a number holds. */
  id = String(10n ** 19n + (randomBytes(8).readBigUInt64BE() >> 2n));
  createTime = timestamp();
  state = 'QUEUED';
  archived = false;
  deleted = false;
  activities = [];
  outputs = [];
  messages: string[] = [];
  approvals = 0;
  patch = '';
  #inbox = [];
  #wake = () => {};
  #planId;
  #source;
  #script;
  #service;
  #workspace;

  constructor(request, source, script: Script, service) {
    this.request = request;
    this.notFoundReads = script.notFoundReads ?? 0;
    this.#source = source;
    this.#script = script;
    this.#service = service;
    this.#live().catch((error) => this.#fail(error.message));
  }

  get isActive() {
    return !this.deleted && !this.archived && !['COMPLETED', 'FAILED'].includes(this.state);
  }

  view() {
    const { id, createTime, archived, outputs, request } = this;
    return {
      name: `sessions/${id}`,
      id,
      title: request.title ?? request.prompt,
      prompt: request.prompt,
      sourceContext: request.sourceContext,
      state: archived && !['COMPLETED', 'FAILED'].includes(this.state) ? 'PAUSED' : this.state,
      url: `https://jules.google.com/session/${id}`,
      createTime,
      updateTime: this.activities.at(-1)?.createTime ?? createTime,
      archived,
      outputs,
    };
  }

  receive(text) {
    if (this.state === 'FAILED') throw failedPrecondition();
    this.messages.push(text);
    this.add('user', { userMessaged: { userMessage: text } });
    this.#deliver('message');
    return undefined;
  }

  approve() {
    if (!this.#planId) throw failedPrecondition();
    if (++this.approvals <= (this.#script.ignoredApprovals ?? 0)) return {};
    this.add('user', { planApproved: { planId: this.#planId } });
    this.#planId = undefined;
    this.#deliver('approval');
    return {};
  }

  setArchived(archived) {
    this.archived = archived;
    this.#wake();
    return this.view();
  }

  delete() {
    this.deleted = true;
    return {};
  }

  add(originator, fields) {
    const id = randomBytes(16).toString('hex');
    const name = `sessions/${this.id}/activities/${id}`;
    this.activities.push({ name, id, createTime: timestamp(), originator, ...fields });
  }

  dispose() {
    this.#workspace?.dispose();
  }

  async #live() {
    await this.#step();
    const branch = this.request.sourceContext?.githubRepoContext.startingBranch;
    this.#workspace = openWorkspace(this.#source?.bare, branch);
    this.state = 'PLANNING';
    await this.#agreeOnPlan();
    const { rounds = [] } = this.#script;
    for (let index = 0; ; index++) {
      await this.#work((typeof rounds === 'function' ? rounds(index, this.messages) : rounds[index]) ?? {});
      await this.#next();
    }
  }

  /** A message in place of an approval brings a new plan. */
  async #agreeOnPlan() {
    do {
      await this.#step();
      const planId = this.#plan(this.#script.plan ?? ['Make the change', 'Run the tests']);
      if (!this.request.requirePlanApproval) return this.add('system', { planApproved: { planId } });
      this.#planId = planId;
      this.state = this.#script.idles ? 'COMPLETED' : 'AWAITING_PLAN_APPROVAL';
    } while ((await this.#next()) === 'message');
  }

  async #work(round: Round) {
    await round.hold?.();
    await this.#step();
    if (round.question) {
      this.add('agent', { agentMessaged: { agentMessage: round.question } });
      this.state = 'AWAITING_USER_FEEDBACK';
      await this.#next();
      await this.#step();
    }
    this.state = 'IN_PROGRESS';
    if (round.plan) this.#plan(round.plan);
    for (let count = 0; count <= (round.chatter ?? 0); count++) this.#progress({});
    await this.#step();
    if (round.files) this.patch = this.#workspace.edit(round.files);
    this.#progress({ title: 'Edited the code' });
    if (round.say) this.add('agent', { agentMessaged: { agentMessage: round.say } });
    if (round.fail) throw new Error(round.fail);
    if (round.stuck) return;
    await this.#step();
    this.add('agent', { sessionCompleted: {} });
    if (!this.#script.noOutputs && this.patch) this.outputs = [...this.#pullRequest(), this.#changeSet()];
    this.state = 'COMPLETED';
  }

  #plan(titles) {
    const id = randomBytes(16).toString('hex');
    const steps = titles.map((title, index) => ({ id: `${id}-${index}`, title, index }));
    this.add('agent', { planGenerated: { plan: { id, createTime: timestamp(), steps } } });
    return id;
  }

  #progress(progressUpdated) {
    this.add('agent', { progressUpdated, artifacts: [this.#changeSet()] });
  }

  #changeSet() {
    const { baseCommitId } = this.#workspace;
    const gitPatch = {
      unidiffPatch: this.patch,
      baseCommitId,
      suggestedCommitMessage: this.patch && 'Make the change',
    };
    return { changeSet: { source: this.#source?.name, gitPatch } };
  }

  #pullRequest() {
    if (this.request.automationMode !== 'AUTO_CREATE_PR' || !this.#source) return [];
    return [{ pullRequest: { url: `https://github.com/${this.#source.fullName}/pull/1`, title: 'Make the change' } }];
  }

  #fail(reason) {
    this.add('system', { sessionFailed: { reason } });
    this.state = 'FAILED';
  }

  #deliver(event) {
    this.#inbox.push(event);
    this.#wake();
  }

  async #next() {
    await this.#until(() => this.#inbox.length > 0);
    return this.#inbox.shift();
  }

  async #step() {
    await sleep(this.#service.stepMs, undefined, { signal: this.#service.signal });
    await this.#until(() => !this.archived && !this.deleted);
  }

  async #until(condition) {
    while (!condition()) {
      await new Promise((resolve) => {
        this.#wake = resolve;
      });
    }
  }
}
