import { oneLine, printable } from './text.ts';

/** Foreign text on one line of Markdown, where it cannot become a link, a tag or emphasis. */
export function markdownText(text: string): string {
  return oneLine(text).replace(/[\\`*[\]<>|~&#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&');
}

/** Foreign text as an indented block: no line of it can open a heading, close a fence or pass for a field. */
export function markdownBlock(text: string): string {
  return printable(text)
    .trimEnd()
    .replace(/^(?=.)/gm, '    ');
}

/** Foreign text to the letter, in a fence that it cannot close. For readers, where nothing parses the file back. */
export function markdownFence(text: string, language = ''): string {
  const body = printable(text).trimEnd();
  const longest = (body.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** Foreign items as one indented block, a dash before each. */
export function markdownItems(items: readonly string[]): string {
  return markdownBlock(items.map((item) => `- ${printable(item).trim().replaceAll('\n', '\n  ')}`).join('\n'));
}

/** A second-level section, or nothing when it has no body. */
export function markdownSection(heading: string, body: string | undefined): string {
  return body?.trim() ? `## ${heading}\n\n${body}\n\n` : '';
}
