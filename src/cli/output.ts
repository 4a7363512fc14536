import { explain, INTERNAL_ERROR } from '../base/errors.ts';
import { redact, redactDeep } from '../base/redact.ts';
import { printable } from '../base/text.ts';
import { createRuntime } from '../system/runtime.ts';

export const EXIT = {
  ok: 0,
  /** The command failed, or what it checked did not pass. */
  failed: 1,
  usage: 2,
  /** The job cannot go on until a person has answered it. */
  needsInput: 3,
  /** The wait ended and the job goes on. These two are what `timeout` and shells use. */
  timedOut: 124,
  interrupted: 130,
} as const;

export interface OutputOptions {
  json?: boolean;
}

export const JSON_FLAG = ['--json', 'print the result as JSON'] as const;

/** Prints a command's result: whole as JSON, or as `render` words it. `render` passes foreign text through `printable`. */
export function printResult<T extends object>(result: T, { json }: OutputOptions, render: (result: T) => string): void {
  const safe = redactDeep(result);
  const text = json ? toJson(safe) : render(safe);
  if (text) process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(result: object): void {
  printResult(result, { json: true }, String);
}

export function reportFailure(thrown: unknown, json: boolean): void {
  const error = explain(thrown);
  if (error.code === INTERNAL_ERROR) createRuntime().logDefect(thrown);
  if (json) printJson({ ...error.details, error: error.message, code: error.code });
  process.stderr.write(`error: ${printable(redact(error.message))}\n`);
  process.exitCode = error.code === 'invalid_arguments' ? EXIT.usage : EXIT.failed;
}

export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  $ ${command}`).join('\n')}`;
}

/** JSON.stringify leaves C1 controls and direction overrides raw, and a terminal would obey them. */
export function toJson(value: object | string, indent = 2): string {
  return JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
