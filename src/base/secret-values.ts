const MIN_SECRET_LENGTH = 8;
const SECRET_NAME = /(^|_)(API_?KEY|KEY|KEY_BASE|TOKEN|SECRET|PASS|CREDENTIALS?|PAT)$|(PASS(WORD|WD|PHRASE)|_PWD)$/i;
/** As in DB_PASSWORD_PROD, whose last word says nothing of what it holds. */
const STAGE = /_(PROD|PRODUCTION|LIVE|STAGING|DEV|TEST)$/i;
/** A key may also be a cache's or a table's. */
const VAGUE_NAME = /(?<!(?:API|SECRET|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER)_?)KEY$/i;
const PUBLIC_NAME = /(^|_)(PUBLIC|PUBLISHABLE)(_|$)/i;
/** What these name may look random, and opens nothing. */
const IDENTIFIER_NAME =
  /(^|_)(ID|SHA|COMMIT|VERSION|NAME|BUCKET|HOST|HOSTNAME|ADDRESS|DOMAIN|PROJECT|ARN|IMAGE|PATH)$/i;

const ORDINARY =
  /^(development|production|postgres(ql)?|password|localhost|127\.0\.0\.1|database|[a-z]{2}-[a-z]+-\d)$/i;
/** In one case only, since a long random token holds some short word in mixed case now and then. */
const SAMPLE_WORD = /[Ee]xample|EXAMPLE|[Yy]our|YOUR|[Pp]laceholder|PLACEHOLDER|dummy|DUMMY|fake|FAKE|x{6}|X{6}|0{12}/;
/** `<key>`, `%KEY%` or `****`. A generated password may start with the same sign, but goes on with digits. */
const BLANK = /^[<{[].*[>}\]]$|^[<{[*.%]\D*$|^[*.]{3}/;
const REFERENCE = /^\$[{(]|^\$[A-Za-z_]+$|\$\{|#\{|\benv(iron)?[.[]|getenv/;
const ABSOLUTE_PATH = /^(\/[\w.@ -]+\/|[A-Za-z]:\\)/;
/** One generated secret in 64 starts with a slash. */
const RANDOM_BASE64 = /^(?=.*\d[A-Za-z])(?=.*[a-z][A-Z])[A-Za-z0-9+/]{32,}=*$/;
/** A setting that is named like a key often names the file that holds it. */
const KEY_FILE = /^(~|\.\.?)\/|^[\w./-]+\.(json|pem|key|p8|p12|pfx|txt)$/;
const STOCK_PASSWORD =
  /^(my|the|some|super|not|a|dev|local|test|db|api|secret|key|token|pass|word|wd|pw|change|me|admin|root|user|guest|postgres|mysql|real|value|this|in|for|only|testing|production|development|[-_.!])+\d{0,6}$/i;

export function isSecretName(variable: string): boolean {
  return SECRET_NAME.test(variable.replace(STAGE, ''));
}

/** Short values, stock values and paths occur in ordinary text, which replacing them would mangle. */
export function couldBeSecret(value: string): boolean {
  const isPath = ABSOLUTE_PATH.test(value) && !RANDOM_BASE64.test(value);
  return value.length >= MIN_SECRET_LENGTH && !ORDINARY.test(value) && !isPath;
}

/** Whether a setting is a credential, and not a port, an address or a name that honest code may well repeat. */
export function isCredential(name: string, value: string): boolean {
  if (!couldBeSecret(value) || isPlaceholder(value) || KEY_FILE.test(value) || PUBLIC_NAME.test(name)) return false;
  if (isSecretName(name)) return !(VAGUE_NAME.test(name.replace(STAGE, '')) && readsAsWords(value));
  const withoutHost = value.replace(/^\w+:\/\/[^/]*|^([\w-]+\.)+[a-z]{2,10}(:\d+)?$/, '');
  return !IDENTIFIER_NAME.test(name) && looksRandom(withoutHost);
}

/** Text that stands where a secret would go. */
export function isPlaceholder(value: string): boolean {
  return [SAMPLE_WORD, BLANK, REFERENCE, STOCK_PASSWORD].some((form) => form.test(value));
}

export function readsAsWords(value: string): boolean {
  return value.split(/[-_.:/ ]/).every((part) => /^([A-Z]?[a-z]{0,14}|[A-Z]{1,14})\d{0,4}$/.test(part));
}

export function looksRandom(value: string): boolean {
  return (value.match(/[A-Za-z0-9+]{20,}/g) ?? []).some((run) => /\d[A-Za-z]/.test(run));
}
