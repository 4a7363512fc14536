import { posix } from 'node:path';
import * as z from 'zod';
import { parseJsonConfig } from '../../base/config.ts';
import { name } from '../../base/validate.ts';

export const VERIFY_PATH = '.dev-triangle/verify.json';
export const DEFAULT_SUITE = 'default';
export const DEFAULT_TIMEOUT_SEC = 900;

const commandLine = z
  .string()
  .max(8000)
  .trim()
  .refine((line) => !/[\u00a0\u202f]/.test(line), 'holds a no-break space, which a shell does not split at: retype it')
  .refine((line) => !/^\s*(#.*)?$/.test(line), 'must not be empty')
  // A shell reports only the last line's exit code, so an earlier failure would pass.
  .refine((line) => !/[\r\n\0]/.test(line), 'must be one line: list each command on its own');

const word = z
  .string()
  .max(8000)
  .refine((text) => !text.includes('\0'), 'must not contain NUL');

const commandSchema = z.union([commandLine, z.array(word).min(1).max(200)], {
  error: 'must be a command on one line, or a list of a program and its arguments',
});

/** A line for the shell, or a program and its arguments. */
export type Command = z.infer<typeof commandSchema>;

const innerPath = name(1000)
  .overwrite((path) => posix.normalize(path.trim().replaceAll('\\', '/')).replace(/(?<=.)\/$/, ''))
  .refine(
    (path) => !/^(\/|~\/|[A-Za-z]:|\.\.?(\/|$))|(^|\/)\.git(\/|$)/i.test(path),
    'must be a path inside the repository, relative to its top',
  );

const glob = innerPath.refine((text) => !text.startsWith('!'), 'must not start with "!"');

const variable = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w{0,200}$/, 'must be the name of a variable, without a value');

const list = <S extends z.ZodType>(item: S) => z.array(item).max(100);

/** Keys that change nothing are let through. Any other is refused, since it may be a misspelt `protect`. */
const remarks = { description: z.unknown().optional(), comment: z.unknown().optional(), notes: z.unknown().optional() };

const suiteSchema = z.strictObject({
  commands: list(commandSchema).min(1),
  timeoutSec: z.number().positive().max(86_400).default(DEFAULT_TIMEOUT_SEC),
  ...remarks,
});

const verifySchema = z.strictObject({
  schemaVersion: z.literal(1).optional(),
  setup: list(commandSchema).default([]),
  copy: list(innerPath).default([]),
  env: list(variable).default([]),
  protect: list(glob).default([]),
  /** Where runners that we have no hook for write JUnit XML. */
  reports: z.preprocess((one) => (typeof one === 'string' ? [one] : one), list(glob)).default([]),
  suites: z.record(name(100), suiteSchema).refine((suites) => Object.keys(suites).length > 0, 'must hold a suite'),
  $schema: z.unknown().optional(),
  ...remarks,
});
export type VerifyFile = z.infer<typeof verifySchema>;

export function parseVerifyFile(text: string, where = VERIFY_PATH): Promise<VerifyFile> {
  return parseJsonConfig(verifySchema, text, { where, code: 'invalid_suite' });
}

/** A command as a person would type it. */
export function commandText(command: Command): string {
  if (typeof command === 'string') return command;
  return command.map((each) => (/^[\w@%+=:,./\\-]+$/.test(each) ? each : JSON.stringify(each))).join(' ');
}
