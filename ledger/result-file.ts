import { append } from '../src/base/collections.ts';
import { markdownBlock, markdownItems, markdownSection } from '../src/base/markdown.ts';
import { printable } from '../src/base/text.ts';
import { plainStatus, type Report, verdictWord } from './report.ts';
import { RESULT_MARKER } from './result-marker.ts';

export const MAX_RESULT_BYTES = 8 * 2 ** 20;

const LISTS = { commandsRun: 'Commands run', findings: 'Findings', followUps: 'Follow-ups' } as const;

/** The agent's text goes in indented blocks, so that only we can write a field, a heading or the marker. */
export function renderResult(report: Report): string {
  const body = [
    `# Report submitted to Dev Triangle\n\nstatus: ${plainStatus(report.status)}\n\n`,
    report.verdict ? `verdict: ${report.verdict}\n\n` : '',
    markdownSection('Recommendation', markdownBlock(report.recommendation ?? '')),
    markdownSection('Summary', markdownBlock(report.summary)),
    markdownSection(LISTS.commandsRun, markdownItems(report.commandsRun ?? [])),
    markdownSection(LISTS.findings, markdownItems(report.findings ?? [])),
    markdownSection(LISTS.followUps, markdownItems(report.followUps ?? [])),
  ].join('');
  return `${body.replaceAll(RESULT_MARKER, RESULT_MARKER.replaceAll('_', '-'))}${RESULT_MARKER}\n`;
}

/** A file is finished once the marker is its last line. Anywhere else, the marker is just text. */
export function isFinished(text: string): boolean {
  const lastLine = printable(text.trimEnd().slice(-200)).split('\n').at(-1) ?? '';
  return lastLine.replace(/[\s*`]/g, '').toUpperCase() === RESULT_MARKER;
}

/** Reads a finished result file that came without the report itself, as one that an agent wrote by hand does. */
export function parseResult(text: string): Report {
  const lines = printable(text).trimEnd().split('\n').slice(0, -1);
  const { fields, sections } = outline(lines);
  const section = (heading: string) => {
    const body = sections.get(key(heading)) ?? [];
    const isIndented = body.every((line) => /^( {4}|$)/.test(line));
    return (isIndented ? body.map((line) => line.slice(4)) : body).join('\n').trim();
  };
  const list = (heading: string) =>
    section(heading)
      .split(/^(?:[-*+]|\d+[.)]) +/m)
      .map((item) => item.trim().replaceAll('\n  ', '\n'))
      .filter(Boolean);
  const values = (name: string) => [...(fields.get(name) ?? []), ...(section(name) ? [section(name)] : [])];

  // Lines that disagree, or a verdict that is neither word, must not fall back on the status and become a pass.
  const verdicts = new Set(values('verdict').map((value) => verdictWord(value.split('\n')[0] ?? '')));
  const [verdict] = verdicts.size === 1 ? verdicts : [];
  const statuses = new Set(values('status').map((value) => plainStatus(value.split('\n')[0] ?? '').toUpperCase()));
  const isUnclear = verdicts.size > 0 ? !verdict : statuses.size > 1;
  return {
    status: isUnclear ? 'UNCLEAR' : (values('status')[0]?.split('\n')[0] ?? 'COMPLETED'),
    verdict,
    recommendation: values('recommendation').join('\n') || undefined,
    summary: section('Summary') || withoutVerdict(lines),
    commandsRun: list(LISTS.commandsRun),
    findings: list(LISTS.findings),
    followUps: list(LISTS.followUps),
  };
}

/** A card shows the verdict beside the summary. A report that says no more keeps it. */
function withoutVerdict(lines: string[]): string {
  const text = lines.join('\n').trim();
  return text.replace(/^verdict: *(pass|fail) *\n\s*/i, '');
}

function key(heading: string): string {
  return heading.toLowerCase().replace(/[^a-z]/g, '');
}

/** Fields and headings count only outside code blocks, quotes and comments, where an agent pastes what it has read. */
function outline(lines: string[]) {
  const fields = new Map<string, string[]>();
  const sections = new Map<string, string[]>();
  let heading = '';
  let closing: RegExp | undefined;
  for (const line of lines) {
    const isQuoted = closing !== undefined;
    const fence = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (closing) closing = closing.test(line) ? undefined : closing;
    else if (fence) closing = new RegExp(`^ {0,3}${fence}+\\s*$`);
    else if (line.startsWith('<!--') && !line.includes('-->')) closing = /-->/;

    const field = /^ {0,3}(?:[-*+] |#{1,6} )?[*_]{0,2}(status|verdict|recommendation)[*_ ]{0,3}:[*_]{0,2}\s*(\S.*)/i;
    const [, name, value] = (!isQuoted && field.exec(line)) || [];
    const title = isQuoted ? undefined : /^ {0,3}#{1,6} +(.+)/.exec(line)?.[1];
    if (name && value) append(fields, key(name), value.trim());
    else if (title) heading = key(title);
    else append(sections, heading, line);
  }
  return { fields, sections };
}
