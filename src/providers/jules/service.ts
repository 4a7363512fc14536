import type { Service } from '../cloud/service.ts';
import { errorSchema } from './resources.ts';
import { GOOGLE_BASE_URL } from './shutdown.ts';

export const JULES: Service = {
  name: 'Jules',
  variables: { key: 'JULES_API_KEY', url: 'JULES_BASE_URL', timeout: 'JULES_TIMEOUT_SEC', poll: 'JULES_POLL_MS' },
  defaultUrl: GOOGLE_BASE_URL,
  headers: (apiKey) => ({ 'x-goog-api-key': apiKey }),
  exactFields: ['unidiffPatch', 'nextPageToken'],

  readError(body) {
    const error = errorSchema.safeParse(body).data?.error;
    const violations = (error?.details ?? []).flatMap((detail) => detail.fieldViolations ?? []);
    const words = [error?.message, ...violations.map(({ field = '', description = '' }) => `${field}: ${description}`)];
    return { code: error?.status, message: words.join(' ') };
  },

  explain({ status, code, said, path }) {
    if ([401, 403, 404].includes(status) || /API key/i.test(said)) return undefined;
    if (code !== 'FAILED_PRECONDITION') {
      return ['jules_rejected', `Jules rejected the request (${said}). Correct it and try again.`];
    }
    return path === 'sessions'
      ? ['quota', `Jules is probably at capacity (${said}). Let a session finish, or wait for the daily limit.`]
      : ['wrong_state', `The session's state does not allow that (${said}). Look at the session again.`];
  },
};
