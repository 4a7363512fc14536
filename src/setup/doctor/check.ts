import { explain } from '../../base/errors.ts';

export interface Check {
  name: string;
  /** Only `fail` stops work. `unused` is a provider that is not installed and fills no role. */
  status: 'ok' | 'warn' | 'fail' | 'unused';
  detail: string;
  fix?: string;
}

export const RUN_SETUP = 'Run `dev-triangle setup`.';

export const ok = (name: string, detail: string): Check => ({ name, status: 'ok', detail });
export const warn = (name: string, detail: string, fix: string): Check => ({ name, status: 'warn', detail, fix });
export const fail = (name: string, detail: string, fix: string): Check => ({ name, status: 'fail', detail, fix });

/** A failure from one of our own messages, which give the cause first and then the next step. */
export function failure(name: string, message: string): Check {
  const [cause = message, ...steps] = message.split(/(?<=\.) (?=[A-Z])/);
  return fail(name, cause, steps.join(' ') || 'Put that right, and run `dev-triangle doctor` again.');
}

/** One check that throws must not hide the others. */
export async function attempt(name: string, check: (name: string) => Promise<Check | Check[]>): Promise<Check[]> {
  try {
    return [await check(name)].flat();
  } catch (error) {
    return [failure(name, explain(error).message)];
  }
}
