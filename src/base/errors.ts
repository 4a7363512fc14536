import { type Terms, TOOL_TERMS } from './terms.ts';

/** A sentence that names a tool or an argument takes the reader's terms for them. */
type Message = string | ((terms: Terms) => string);

/**
 * A failure that we expect and can explain. The message names the cause and the next step; `code` is stable
 * lower_snake_case that programs may match on; `details` are extra fields of the error answer.
 */
export class TriangleError extends Error {
  readonly code: string;
  readonly details: Record<string, unknown>;
  readonly messageIn: (terms: Terms) => string;

  constructor(code: string, message: Message, options: { details?: Record<string, unknown>; cause?: unknown } = {}) {
    const messageIn = typeof message === 'string' ? () => message : message;
    super(messageIn(TOOL_TERMS), { cause: options.cause });
    this.name = 'TriangleError';
    this.code = code;
    this.details = options.details ?? {};
    this.messageIn = messageIn;
  }
}

/** A value that earlier code has made sure of. Its absence is a defect. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`there is no ${what}`);
  return value;
}

/** Whether `error` carries one of these codes, be it a TriangleError or one from the operating system. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.some((code) => code === error.code);
}

/** The result of an operation, or undefined when it fails with one of these codes. */
export async function tolerating<T>(codes: readonly string[], operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const INTERNAL_ERROR = 'internal_error';

/** The one boundary: whatever was thrown leaves the program as a TriangleError. */
export function explain(error: unknown): TriangleError {
  if (error instanceof TriangleError) return error;
  const cause = messageOf(error);
  const as = (code: string, message: string) => new TriangleError(code, message, { cause: error });
  if (hasCode(error, 'ENOSPC', 'EDQUOT', 'EFBIG')) {
    return as('disk_full', `There is no room to write (${cause}). Free some disk space and try again.`);
  }
  if (hasCode(error, 'EACCES', 'EPERM', 'EROFS')) {
    return as('permission_denied', `Access was denied (${cause}). Check the path's owner and permissions.`);
  }
  if (hasCode(error, 'ENOTDIR', 'EISDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE')) {
    return as('invalid_path', `A path cannot be used (${cause}). Check it and try again.`);
  }
  return as(INTERNAL_ERROR, `Dev Triangle failed unexpectedly: ${cause}. Try again, and report it if it repeats.`);
}
