import { isPlaceholder, looksRandom, readsAsWords } from './secret-values.ts';

interface Shape {
  type: string;
  /** Matches the secret, after the group `before` if it has one. Runs on every log line, so it must stay linear. */
  pattern: RegExp;
  /** Whether a match could open something. Every match is redacted, but only such a one stops a change. */
  isLive(secret: string, groups: Record<string, string | undefined>): boolean;
  /** Tests and docs are full of made-up ones that cannot be told from the real thing. */
  isOftenMadeUp?: boolean;
}

const KEY_LABEL = '[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----';
/** What separates a key's lines in a file, a string literal, a comment or a patch. */
const KEY_GAP = String.raw`(?:\\{1,2}[rn]|[\s"',#*+-]){0,60}`;
const KEY_LINE = String.raw`(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}|[A-Za-z0-9+/=]{16,}`;
const KEY_END = String.raw`[\w\s+/=\\"',#*-]{0,120}?-----END ${KEY_LABEL}`;

/** A password for this machine or for a reserved name opens nothing. */
const HARMLESS_HOST = /^(localhost|127\.0\.0\.1|0\.0\.0\.0)$|(^|\.)(example(\.(com|org|net))?|test|invalid|localhost)$/;

/** The one list of what is a secret by its looks, for redaction and for the scan alike. */
export const SHAPES: readonly Shape[] = [
  {
    type: 'privatekey',
    pattern: new RegExp(`-----BEGIN ${KEY_LABEL}(?:${KEY_GAP}(?:${KEY_LINE})){0,400}(?:${KEY_END})?`, 'g'),
    isLive: (key) => /[A-Za-z0-9+/]{60}/.test(key),
  },
  token('1password', /\bops_ey[A-Za-z0-9+/=_-]{100,}/g),
  token('anthropic', /\bsk-ant-[\w-]{16,}/g),
  token('aws', /\b(?:A3T[A-Z0-9]|AKIA|AGPA|AIDA|AROA|AIPA|ANPA|ANVA|ASIA)[A-Z0-9]{16}\b/g),
  token(
    'aws',
    /(?<before>(?:[Ss]ecret_?[Aa]ccess_?[Kk]ey|SECRET_?ACCESS_?KEY)["']?\s{0,20}(?::|=>|=)\s{0,20}["']?)[\w/+=]{40}(?!\w)/g,
  ),
  token('github', /\b(?:gh[pousr]|github_pat)_\w{30,}/g),
  token('github', /(?<before>:\/\/)\w{20,256}:x-oauth-basic(?=@)/g),
  token('gitlab', /\bglpat-[\w-]{20,}/g),
  token('google', /\b(?:AIza[\w-]{30,}|GOCSPX-[\w-]{28,}|ya29\.[\w.-]{20,}|AQ\.[\w.-]{40,})/g),
  token('linear', /\blin_api_\w{32,}/g),
  token('npm', /\bnpm_[A-Za-z0-9]{30,}/g),
  token('npm', /(?<before>_authToken=["']?)[\w+/=.-]{16,}/g),
  token('openai', /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{16,}|[A-Za-z0-9]{32,})/g),
  token('sendgrid', /\bSG\.[\w-]{20,24}\.[\w-]{39,}/g),
  token('shopify', /\bshp(?:pa|ca|at|ss)_[A-Za-z0-9]{32,}/g),
  token('slack', /\bx(?:ox[aboprs]|app)-[\w-]{16,}/g),
  token('slack', /(?<before>hooks\.slack\.com\/services\/)T\w{1,40}\/B\w{1,40}\/\w+/g),
  token('stripe', /\b[sr]k_live_[A-Za-z0-9]{16,}/g),
  { ...token('jwt', /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/g), isOftenMadeUp: true },
  {
    type: 'bearer',
    pattern: /\b(?<before>Bearer )[\w.~+/=-]{20,}/g,
    isLive: (secret) => looksRandom(secret) && !isPlaceholder(secret),
    isOftenMadeUp: true,
  },
  {
    type: 'url-password',
    // A port before a query is no password, though an at sign may follow: `localhost:3000?to=ann@acme.com`.
    pattern:
      /(?<before>:\/\/(?<user>[^\s/:@"]{0,200}):)(?!\d{2,5}[?#])[^\s/@"]{1,200}(?:@[^\s/@"]{0,200}){0,3}(?=@(?<host>[\w.-]{0,100}))/g,
    isLive(password, { user, host = '' }) {
      const isCode = /['`,(){}[\]\\]/.test(password);
      if (isCode || password.length < 6 || password === user || password === 'x-oauth-basic') return false;
      // A name with no dot is that of a container beside the program, whose password is usually a word or two.
      return !isPlaceholder(password) && !HARMLESS_HOST.test(host) && (host.includes('.') || !readsAsWords(password));
    },
  },
  {
    type: 'sign-in-link',
    pattern:
      /(?<before>https:\/\/(?=[^\s"'?]{0,420}\?)[^\s"'?]{0,200}(?:oauth|authorize|signin|accounts\.google)[^\s"'?]{0,200}\?)[^\s"']+/g,
    isLive: (query) => looksRandom(/(?:^|&)(?:code|\w{0,20}token|client_secret)=([^&]+)/.exec(query)?.[1] ?? ''),
    isOftenMadeUp: true,
  },
];

function token(type: string, pattern: RegExp): Shape {
  return { type, pattern, isLive: (secret) => !isPlaceholder(secret) && !readsAsWords(secret) };
}
