import { basename, extname } from 'node:path';
import type { rules } from '@secretlint/secretlint-rule-preset-recommend';

type Rule = (typeof rules)[number];
type RuleContext = Parameters<Rule['create']>[0];
type Source = Parameters<NonNullable<ReturnType<Rule['create']>['file']>>[0];

interface Match {
  type: string;
  index: number;
}

/** What secretlint's preset misses, or knows in one exact length only. */
const SHAPES: [type: string, shape: RegExp][] = [
  ['aws', /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b(?<!EXAMPLE)/g],
  ['google', /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w.-]{40}|AQ\.[\w.-]{48})/g],
  ['anthropic', /\bsk-ant-[a-z]{3,8}\d\d-[\w-]{40}/g],
  ['openai', /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{40}|[A-Za-z0-9]{48}\b)/g],
  ['gitlab', /\bglpat-[\w-]{20}/g],
  ['stripe', /\b[sr]k_live_[A-Za-z0-9]{24}/g],
  ['privatekey', /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,200}?[A-Za-z0-9+/]{60}/g],
];

const ENV_FILE = /^(\.env(\..+)?|.+\.env|\.envrc|\.dev\.vars)$/i;
const ENV_TEMPLATE = /example|sample|template|\.dist$/i;
const ENV_SECRET =
  /^[\ufeff\ufffd \t]{0,40}(?:export )?(?:\w{0,80}_)?(?:(?:API)?KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|PWD|CREDENTIALS?)(?:_BASE)?[ \t]?=[ \t]?["']?([^\s"']{8,200})/gim;
const PLACEHOLDER = /^[$<{]|^\.{0,2}\/|change.?me|your[-_]|placeholder|example|dummy|^x+$/i;
/** A password for this machine or for a reserved name opens nothing, and Slack's tokens always hold digits. */
const HARMLESS = /@(localhost|127\.0\.0\.1|([\w-]+\.)?example\.(com|org|net))(?![\w.-])|^x(ox.|app)-\D+$/;

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(basename(path));
}

/**
 * Loads the rules, and returns a function that finds secrets in a piece of a file. The rules are called directly:
 * secretlint's own runner keeps timing marks for every call, so its memory grows with the scan, and it obeys
 * `secretlint-disable` comments, which the author of a change could write.
 */
export async function loadSecretRules(): Promise<(path: string, content: string) => Match[]> {
  const preset = await import('@secretlint/secretlint-rule-preset-recommend');
  // The `gcp` rule reads from disk, and the keys that it looks for are private keys like any other.
  const scanners = preset.rules
    .map((rule) => ({ rule, type: rule.meta.id.replace('@secretlint/secretlint-rule-', '') }))
    .filter(({ type }) => type !== 'filter-comments' && type !== 'gcp');

  return (path, content) => {
    const matches: Match[] = [];
    const source = sourceOf(path, content);
    for (const { rule, type } of scanners) {
      const context = reportingTo(([index, end]) => {
        if (!HARMLESS.test(content.slice(index, end))) matches.push({ type, index });
      });
      rule.create(context, {}).file?.(source);
    }
    for (const [type, shape] of SHAPES) {
      for (const { index } of content.matchAll(shape)) matches.push({ type, index });
    }
    if (isEnvFile(path) && !ENV_TEMPLATE.test(basename(path))) {
      for (const { index, 1: value = '' } of content.matchAll(ENV_SECRET)) {
        if (!PLACEHOLDER.test(value)) matches.push({ type: 'dotenv', index });
      }
    }
    return matches.sort((a, b) => a.index - b.index);
  };
}

function reportingTo(report: (range: readonly [number, number]) => void): RuleContext {
  return {
    sharedOptions: {},
    createTranslator: () => (id) => ({ message: '', messageId: String(id), data: undefined }),
    report: ({ range }) => report(range),
    ignore() {},
  };
}

function sourceOf(path: string, content: string): Source {
  const unused = () => {
    throw new Error('a secret rule asked for a position');
  };
  return {
    content,
    contentType: 'text',
    hasBOM: false,
    ext: extname(path),
    filePath: path,
    physicalFilePath: undefined,
    getFilePath: () => path,
    getPhysicalFilePath: () => undefined,
    rangeToLocation: unused,
    locationToRange: unused,
    positionToIndex: unused,
    indexToPosition: unused,
  };
}
