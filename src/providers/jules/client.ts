import * as z from 'zod';
import { hasCode, TriangleError, tolerating } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { isRecord } from '../../base/validate.ts';
import { CallFailure, call, type Request, segment } from '../cloud/http.ts';
import { type Connection, connect, pause } from '../cloud/service.ts';
import { type Activity, activitySchema, type Session, type Source, sessionSchema, sourceSchema } from './resources.ts';
import { JULES } from './service.ts';
import { failedRead, isGoogle } from './shutdown.ts';

const MAX_PAGE_SIZE = 100;
const MAX_PAGES = 2000;
const NOT_FOUND_RETRIES = 5;
const anyReply = z.looseObject({});

export type PageRequest = { pageSize: number; pageToken?: string; filter?: string };
export interface Page<T> {
  items: T[];
  nextPageToken?: string;
}

export interface NewSession {
  prompt: string;
  title?: string;
  sourceContext?: { source: string; githubRepoContext: { startingBranch?: string } };
  requirePlanApproval: boolean;
  automationMode?: 'AUTO_CREATE_PR';
}

/** The REST API, a method for each call. Creating and sending are unsafe to repeat: go through send-once.ts. */
export class JulesClient {
  readonly connection: Connection;
  /** The address is Google's own, where the service has shut down. */
  readonly #isClosed: boolean;

  constructor(env: Env, signal: AbortSignal) {
    this.#isClosed = isGoogle(env);
    if (this.#isClosed && !env.JULES_API_KEY?.trim()) throw failedRead('JULES_API_KEY is not set.');
    this.connection = connect(JULES, env, signal);
  }

  listSources(query: PageRequest): Promise<Page<Source>> {
    return this.#list('sources', 'sources', sourceSchema, query);
  }

  getSource(name: string): Promise<Source> {
    const parts = name.split('/').map((part) => segment(JULES, part));
    return this.#call({ path: parts.join('/') }, sourceSchema);
  }

  listSessions(query: PageRequest): Promise<Page<Session>> {
    return this.#list('sessions', 'sessions', sessionSchema, query);
  }

  getSession(id: string): Promise<Session> {
    return this.#call({ path: sessionPath(id) }, sessionSchema);
  }

  createSession(body: NewSession): Promise<Session> {
    return this.#call({ path: 'sessions', body }, sessionSchema);
  }

  sendMessage(id: string, prompt: string): Promise<object> {
    return this.#call({ path: `${sessionPath(id)}:sendMessage`, body: { prompt } }, anyReply);
  }

  approvePlan(id: string): Promise<object> {
    return this.#call({ path: `${sessionPath(id)}:approvePlan`, body: {} }, anyReply);
  }

  async setArchived(id: string, archived: boolean): Promise<void> {
    const path = `${sessionPath(id)}:${archived ? 'archive' : 'unarchive'}`;
    await this.#call({ path, body: {}, retries: 3 }, anyReply);
  }

  /** A new session's activities answer 404 for a while, so a 404 is final only when the session is missing too. */
  async listActivities(id: string, query: PageRequest): Promise<Page<Activity>> {
    for (let retry = 0; ; retry++) {
      const listing = this.#list(`${sessionPath(id)}/activities`, 'activities', activitySchema, query);
      const page = await tolerating(['not_found'], listing);
      if (page) return page;
      if (retry === 0) await this.getSession(id);
      if (retry === NOT_FOUND_RETRIES) {
        throw new TriangleError('unavailable', `Jules does not show the activities of ${id} yet. Try again later.`);
      }
      await pause(this.connection, retry);
    }
  }

  async #call<S extends z.ZodType>(request: Request, schema: S) {
    try {
      return await call(this.connection, request, schema);
    } catch (error) {
      if (!this.#isClosed || !(error instanceof CallFailure) || error.code === 'too_large') throw error;
      // A failure's last sentence is advice, such as to try again. That is cut, since the service will not come back.
      throw failedRead(error.message.replace(/(?<=^.*\.) [A-Z][^(]*$/, ''));
    }
  }

  async #list<T>(path: string, field: string, item: z.ZodType<T>, query: PageRequest) {
    const schema = z.preprocess(
      (reply) => (isRecord(reply) ? { items: reply[field], nextPageToken: reply.nextPageToken || undefined } : reply),
      z.object({ items: z.array(item).default([]), nextPageToken: z.string().optional() }),
    );
    // Patches and pictures are inline, so a page can be too large where a shorter one is not.
    for (let { pageSize } = query; ; pageSize = Math.ceil(pageSize / 8)) {
      try {
        return await this.#call({ path, query: { ...query, pageSize } }, schema);
      } catch (error) {
        if (!hasCode(error, 'too_large') || pageSize === 1) throw error;
      }
    }
  }
}

/** Every page of a list, to its end. */
export async function* allPages<T>(list: (query: PageRequest) => Promise<Page<T>>): AsyncGenerator<T[]> {
  const seen = new Set<string>();
  let pageToken: string | undefined;
  for (;;) {
    const page = await list({ pageSize: MAX_PAGE_SIZE, pageToken });
    yield page.items;
    pageToken = page.nextPageToken;
    if (!pageToken) return;
    if (seen.has(pageToken) || seen.add(pageToken).size >= MAX_PAGES) {
      throw new TriangleError('unavailable', 'A list from Jules does not come to an end. Try again later.');
    }
  }
}

/** The filter for activities newer than an RFC 3339 time. */
export function createdAfter(time: string): string {
  return `create_time>"${time}"`;
}

function sessionPath(id: string): string {
  return `sessions/${segment(JULES, id)}`;
}
