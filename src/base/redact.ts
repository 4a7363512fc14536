import { isMirrorVariable, mirrorPasswords } from './mirrors.ts';

export const REDACTED = '[REDACTED]';
const MIN_SECRET_LENGTH = 8;
const SECRET_NAME = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|PAT)$/i;

/**
 * Shapes that are secrets wherever they appear. This runs on every log line and reply, so it is short, synchronous
 * and linear; deciding whether a file holds a secret is the scanner's job (src/system/secret-scan.ts).
 */
const SHAPES: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\w\s+/=:,\\]{0,10000}(-----END [A-Z ]{0,30}PRIVATE KEY-----)?/g, REDACTED],
  [/\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{30,})/g, REDACTED],
  [/\b(sk-(ant|proj|svcacct)-[\w-]{16,}|sk-[A-Za-z0-9]{32,}|[sr]k_live_[A-Za-z0-9]{16,})/g, REDACTED],
  [/\b(AIza[\w-]{30,}|ya29\.[\w.-]{20,}|AQ\.[\w.-]{40,}|(AKIA|ASIA)[A-Z0-9]{16}\b|xox[abprs]-[\w-]{16,})/g, REDACTED],
  [/(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/g, REDACTED],
  [/\b(Bearer )[\w.~+/=-]{20,}/g, `$1${REDACTED}`],
  [/(:\/\/[^\s/:@]{0,200}:)[^\s/@]{1,200}@(?:[^\s/@"]{0,200}@){0,3}/g, `$1${REDACTED}@`],
  [/(https:\/\/[^\s"'?]{0,200}(?:oauth|authorize|signin|accounts\.google)[^\s"'?]{0,200}\?)[^\s"']+/g, `$1${REDACTED}`],
];

let knownValues: string[] | undefined;

/** Treats these values as secrets for the rest of this process, whatever they look like. */
export function registerSecrets(values: Iterable<string | undefined>): void {
  const secrets = [...values].filter((value) => value !== undefined).filter(couldBeSecret);
  const escaped = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  // Longest first, so that a secret which contains another is replaced whole.
  knownValues = [...new Set([...known(), ...secrets, ...escaped])].sort((a, b) => b.length - a.length);
}

/** The values of the variables that are named like secrets, and the passwords in the addresses of proxies and mirrors. */
export function secretsOf(env: Readonly<Record<string, string | undefined>>): (string | undefined)[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    if (isMirrorVariable(name)) return mirrorPasswords(value);
    if (/_proxy$/i.test(name)) return /^(?:\w+:\/\/|(?!\w+:\/\/))[^:]*:(.+)@/.exec(value)?.[1];
    return isSecretName(name) ? value : undefined;
  });
}

export function isSecretName(variable: string): boolean {
  return SECRET_NAME.test(variable);
}

export function redact(text: string): string {
  if (text.length < MIN_SECRET_LENGTH) return text;
  let result = text;
  for (const value of known()) result = result.replaceAll(value, REDACTED);
  for (const [shape, replacement] of SHAPES) result = result.replace(shape, replacement);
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
    registerSecrets(secretsOf(process.env));
  }
  return knownValues;
}

const ORDINARY =
  /^(development|production|postgres(ql)?|password|localhost|127\.0\.0\.1|database|[a-z]{2}-[a-z]+-\d)$/i;

/** Short values, stock values and paths occur in ordinary text, which replacing them would mangle. */
function couldBeSecret(value: string): boolean {
  return value.length >= MIN_SECRET_LENGTH && !ORDINARY.test(value) && !/^(\/[\w.@ -]+\/|[A-Za-z]:\\)/.test(value);
}
