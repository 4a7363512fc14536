import { basename } from 'node:path';
import { knownCredentials } from '../base/redact.ts';
import { SHAPES } from '../base/secret-shapes.ts';
import { isCredential, isSecretName } from '../base/secret-values.ts';

export interface Match {
  type: string;
  index: number;
  /** The secret, with whatever beside it makes it one. */
  text: string;
}

const ENV_FILE = /^(\.env(\..+)?|.+\.env|\.envrc|\.dev\.vars)$/i;
const TEMPLATE = /example|sample|template|\.dist$/i;
const SETTING = /^[\ufeff\ufffd \t]{0,40}(?:export )?(\w{1,100})[ \t]?=[ \t]?["']?([^\s"']{8,200})/gm;
const DOCS = /\.(mdx?|rst|adoc)$|(^|\/)(docs?|examples?)\//i;
const TESTS = /(^|[/._-])(tests?|specs?|fixtures?|mocks?|testdata)[/._-]/i;
/** Counting or repeated characters, which mark a token that was made up for a manual. */
const COUNTING = /1234567|abcdefg|(?:abc123){2}|(.)\1{7}/i;

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(basename(path));
}

/** The secrets in a piece of a file, in order. Made-up ones are left out. */
export function findSecrets(path: string, content: string): Match[] {
  return [...findValues(path, content), ...findShapes(path, content)].sort((a, b) => a.index - b.index);
}

/** Secrets that no pattern would find: the credentials that this process knows, and those that an env file sets. */
export function findValues(path: string, content: string): Match[] {
  const matches: Match[] = [];
  for (const [text, name] of knownCredentials()) {
    for (let index = content.indexOf(text); index !== -1; index = content.indexOf(text, index + text.length)) {
      matches.push({ type: `the value of ${name}`, index, text });
    }
  }
  if (!isEnvFile(path) || TEMPLATE.test(basename(path))) return matches;
  for (const { index, 1: name = '', 2: text = '' } of content.matchAll(SETTING)) {
    if (isSecretName(name) && isCredential(name, text)) matches.push({ type: 'dotenv', index, text });
  }
  return matches;
}

function findShapes(path: string, content: string): Match[] {
  const isDocs = DOCS.test(path) || TEMPLATE.test(basename(path));
  const shapes = isDocs || TESTS.test(path) ? SHAPES.filter(({ isOftenMadeUp }) => !isOftenMadeUp) : SHAPES;
  return shapes.flatMap(({ type, pattern, isLive }) =>
    [...content.matchAll(pattern)].flatMap(({ index, 0: text, groups = {} }) => {
      const secret = text.slice(groups.before?.length ?? 0);
      const isExample = isDocs && type !== 'privatekey' && COUNTING.test(secret);
      return isLive(secret, groups) && !isExample ? [{ type, index, text }] : [];
    }),
  );
}
