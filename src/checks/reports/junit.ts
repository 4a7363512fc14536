import * as z from 'zod';
import type { Findings } from './findings.ts';

/** Gives the source file that a report's `file` attribute or dotted class name stands for, and the rest of that name. */
export type Locate = (hint: { file?: string; classname: string }) => { file?: string; suites: string[] };

const text = z.string().optional();
const problems = z.array(z.union([z.string(), z.object({ $message: text, '#text': text })])).default([]);

const caseSchema = z.object({
  $name: z.string().default(''),
  $classname: text,
  $file: text,
  $line: text,
  $status: text,
  failure: problems,
  error: problems,
  skipped: z.unknown().optional(),
});

const suiteSchema = z.object({
  $name: text,
  $file: text,
  testcase: z.array(caseSchema).default([]),
  get testsuite() {
    return z.array(suiteSchema.or(z.string())).default([]);
  },
  get testsuites() {
    return z.array(suiteSchema.or(z.string())).default([]);
  },
});
type Suite = z.infer<typeof suiteSchema>;

export function isJunit(xml: string): boolean {
  return /<testsuites?[\s/>]/.test(xml);
}

/** The tests of a JUnit XML report. Throws when it is cut short or malformed. */
export async function parseJunit(xml: string, locate: Locate): Promise<Omit<Findings, 'runner'>> {
  // No runner writes a document type, and its entities could expand without bound.
  if (/^[^<]*(<[?!][^D][^<]*)*<!DOCTYPE/.test(xml.slice(0, 4096))) throw new Error('it declares a document type');
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '$',
    parseTagValue: false,
    htmlEntities: true,
    stopNodes: ['*.system-out', '*.system-err', '*.properties'],
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  const found: Omit<Findings, 'runner'> = { tests: [], gaps: [] };
  collect(suiteSchema.parse(parser.parse(xml, true)), [], locate, found);
  return found;
}

function collect(suite: Suite, names: string[], locate: Locate, found: Omit<Findings, 'runner'>): void {
  for (const { $name, $classname, $file = suite.$file, $line, $status, failure, error, skipped } of suite.testcase) {
    const { file, suites } = locate({ file: $file, classname: $classname ?? '' });
    const message = [...failure, ...error].map(describe).join('\n');
    const hasFailed = failure.length + error.length > 0;
    if (hasFailed && message.startsWith('collection failure')) {
      found.gaps.push({ kind: 'load_failed', file: locate({ classname: $name }).file, message });
      continue;
    }
    const isSkipped = skipped !== undefined || /^(skipped|disabled|notrun)$/.test($status ?? '');
    // Without a file, only the report's suites keep two tests of one name apart.
    const path = [...new Set([...(file ? [] : names), ...suites, $name])].filter(Boolean);
    found.tests.push({
      file,
      path,
      line: Number($line) || undefined,
      outcome: hasFailed ? 'failed' : isSkipped ? 'skipped' : 'passed',
      message,
    });
  }
  for (const inner of suite.testsuites) if (typeof inner !== 'string') collect(inner, names, locate, found);
  for (const inner of suite.testsuite) {
    if (typeof inner !== 'string')
      collect({ $file: suite.$file, ...inner }, [...names, inner.$name ?? ''], locate, found);
  }
}

function describe(problem: z.infer<typeof problems>[number]): string {
  if (typeof problem === 'string') return problem;
  const { $message = '', '#text': body = '' } = problem;
  return body.includes($message) ? body : `${$message}\n${body}`;
}
