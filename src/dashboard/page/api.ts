import { visible } from '../../jobs/visible.ts';

export type Query = Record<string, string | number | undefined>;

export class ApiError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

const token = takeToken();

export function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return call(path, { signal });
}

export function post<T>(path: string, body: object): Promise<T> {
  return call(path, { method: 'POST', body: JSON.stringify(body) });
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${path}${path.includes('?') ? '&' : '?'}${text}` : path;
}

export function jobPath(id: string, ...rest: (string | number)[]): string {
  return ['/api/jobs', encodeURIComponent(id), ...rest].join('/');
}

export function asApiError(thrown: unknown): ApiError {
  return thrown instanceof ApiError ? thrown : new ApiError('unreachable', 'The dashboard does not answer.');
}

async function call<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetch(path, { ...init, headers: { authorization: `Bearer ${token}` } });
  const body = JSON.parse(await response.text(), (key, value) =>
    typeof value === 'string' && key !== 'id' ? visible(value) : value,
  );
  if (!response.ok) throw new ApiError(body.code, body.error);
  return body;
}

/** Moves the token out of the address bar, where a screenshot would show it, to where a reload or a new tab finds it. */
function takeToken(): string {
  const given = new URLSearchParams(location.search).get('token');
  try {
    if (given === null) return localStorage.getItem('token') ?? '';
    localStorage.setItem('token', encodeURIComponent(given));
    history.replaceState(null, '', `/${location.hash}`);
  } catch {
    // Storage is switched off, so the token stays in the address.
  }
  return encodeURIComponent(given ?? '');
}
