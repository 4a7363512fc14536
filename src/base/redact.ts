import { unescape as decodePercent } from 'node:querystring';
import { isMirrorVariable, mirrorPasswords } from './mirrors.ts';
import { SHAPES } from './secret-shapes.ts';
import { couldBeSecret, isCredential, isSecretName, looksRandom } from './secret-values.ts';

export const REDACTED = '[REDACTED]';
/** Goes with every patch that is shown redacted. */
export const STILL_IN_THE_CHANGE = `What looks like a secret reads ${REDACTED} here. The change itself still holds it.`;

const REPLACEMENTS = SHAPES.map(({ pattern }) => ({
  pattern,
  replacement: pattern.source.includes('(?<before>') ? `$<before>${REDACTED}` : REDACTED,
}));

/** Most texts are short and hold no secret, and one search then costs less than one for each shape. */
const ANY_SHAPE = new RegExp(SHAPES.map(({ pattern }) => pattern.source.replace(/\(\?<\w+>/g, '(?:')).join('|'));

let knownValues: string[] | undefined;
/** Those known values that must not be in a change, each with the name of its variable. */
const credentials = new Map<string, string>();

/** Redacts these values for the rest of this process, whatever they look like. */
export function registerSecrets(values: Iterable<string | undefined>): void {
  const secrets = [...values].filter((value) => value !== undefined).filter(couldBeSecret);
  if (secrets.length === 0) return;
  const escaped = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  // Longest first, so that a secret which contains another is replaced whole.
  knownValues = [...new Set([...known(), ...secrets, ...escaped])].sort((a, b) => b.length - a.length);
}

/** Redacts the values of these variables, and has the scan look for those that are credentials. */
export function registerVariables(variables: Iterable<readonly [name: string, value: string | undefined]>): void {
  const values: string[] = [];
  for (const [name, value = ''] of variables) {
    // Logs and patches are read a few lines at a time.
    const lines = value.split(/\r?\n/);
    const password = /^[\w+:]+:\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1] ?? '';
    const found = lines.filter((line) => isCredential(name, line) && (lines.length === 1 || looksRandom(line)));
    if (isCredential('PASSWORD', password)) found.push(password);
    for (const credential of found) credentials.set(credential, name);
    values.push(value, ...lines, ...found);
  }
  registerSecrets(values);
}

export function knownCredentials(): ReadonlyMap<string, string> {
  known();
  return credentials;
}

/** The values of the variables that are named like secrets, and the passwords in the addresses of proxies and mirrors. */
export function secretsOf(env: Readonly<Record<string, string | undefined>>): (string | undefined)[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    if (isMirrorVariable(name)) return mirrorPasswords(value);
    if (name === 'DEV_TRIANGLE_DATABASE_URL') return databasePasswords(value);
    if (/_proxy$/i.test(name)) return /^(?:\w+:\/\/|(?!\w+:\/\/))[^:]*:(.+)@/.exec(value)?.[1];
    return isSecretName(name) ? value : undefined;
  });
}

/** As it is written in the URL, before the host or as a parameter, and as it is meant. */
function databasePasswords(url: string): string[] {
  const written = /^[^/]*\/\/[^/:]*:(.+)@/.exec(url)?.[1] ?? /[?&]password=([^&]+)/.exec(url)?.[1] ?? '';
  return [written, decodePercent(written)];
}

export function redact(text: string): string {
  let result = text;
  for (const value of known()) result = result.replaceAll(value, REDACTED);
  if (!ANY_SHAPE.test(result)) return result;
  for (const { pattern, replacement } of REPLACEMENTS) result = result.replace(pattern, replacement);
  return result;
}

/** As `redact`, but every line stays a line, so that line numbers hold. */
export function redactByLine(text: string): string {
  const hide = (secret: string) => secret.replace(/[^\r\n]+/g, REDACTED);
  let result = text;
  for (const value of known()) result = result.replaceAll(value, hide);
  if (!ANY_SHAPE.test(result)) return result;
  for (const { pattern } of SHAPES) {
    result = result.replace(pattern, (match, ...rest) => {
      const before: string = rest.at(-1).before ?? '';
      return before + hide(match.slice(before.length));
    });
  }
  return result;
}

/** A JSON copy of `value` with every string redacted. */
export function redactDeep<T>(value: T): T {
  return JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === 'string' ? redact(item) : item)));
}

/** Whether `redacted` is `text` with some parts taken out as secrets. */
export function isRedactionOf(redacted: string, text: string): boolean {
  const [first = '', ...rest] = redacted.split(REDACTED);
  let end = text.startsWith(first) && rest.length > 0 ? first.length : -1;
  for (const part of rest) {
    const start = end === -1 ? -1 : text.indexOf(part, end);
    end = start === -1 ? -1 : start + part.length;
  }
  return end !== -1;
}

function known(): string[] {
  if (!knownValues) {
    knownValues = [];
    for (const [name, value] of Object.entries(process.env)) {
      const role = isSecretName(name) ? name : `${name}_PASSWORD`;
      registerVariables(secretsOf({ [name]: value }).map((secret) => [role, secret]));
    }
  }
  return knownValues;
}
