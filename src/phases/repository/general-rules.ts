import type { GeneralRules } from '../sentinel.ts';
import { isCode, languageOf, readSource } from './survey.ts';

export interface Issue {
  /** A tool's name, or a general rule's key. */
  source: string;
  file: string;
  line?: number;
  message: string;
}

/** Elsewhere a trailing comma is an error, or is the compiler's business. */
const COMMA_LANGUAGES = ['typescript', 'javascript', 'python', 'rust'];
const CLOSER = /^\s*[)\]}]/;

/** The general rules, applied line by line to the source files among `files`. */
export async function generalIssues(root: string, files: readonly string[], rules: GeneralRules) {
  const issues: Required<Issue>[] = [];
  for (const file of files.filter(isCode)) {
    const language = languageOf(file) ?? '';
    const lines = (await readSource(root, file))?.split(/\r\n?|\n/) ?? [];
    for (const [at, text] of lines.entries()) {
      const faults = [
        lengthFault(text, rules),
        // Go's indentation is gofmt's to decide.
        language !== 'go' && indentFault(text, rules),
        COMMA_LANGUAGES.includes(language) && commaFault(lines, at, rules),
      ];
      for (const fault of faults) if (fault) issues.push({ file, line: at + 1, ...fault });
    }
  }
  return issues;
}

function lengthFault(text: string, { max_line_length: limit = Infinity }: GeneralRules) {
  const length = text.length > limit ? [...text].length : 0;
  return length > limit && { source: 'max_line_length', message: `The line has ${length} characters, over ${limit}.` };
}

function indentFault(text: string, { use_tabs: tabs, indent_size: size }: GeneralRules) {
  const rest = text.trimStart();
  const indent = text.slice(0, text.length - rest.length);
  // The star of a block comment stands one column in.
  if (rest === '' || indent === '' || rest.startsWith('*')) return undefined;
  if (tabs === true) return indent.startsWith(' ') && { source: 'use_tabs', message: 'It is indented with spaces.' };
  if (indent.includes('\t')) return tabs === false && { source: 'use_tabs', message: 'It is indented with a tab.' };
  const message = `It is indented by ${indent.length}, no multiple of ${size}.`;
  return size !== undefined && indent.length % size !== 0 && { source: 'indent_size', message };
}

/** Judged from the layout alone: the last of several items that stand one to a line. */
function commaFault(lines: readonly string[], at: number, { trailing_commas: wanted }: GeneralRules) {
  const [above = '', text = '', below = ''] = [lines[at - 1], lines[at], lines[at + 1]].map((line) => line?.trimEnd());
  if (wanted === undefined || !CLOSER.test(below) || /\/\/|#|^\s*(\/?\*|\.\.\.)/.test(text)) return undefined;
  const source = 'trailing_commas';
  if (!wanted) return text.endsWith(',') && { source, message: 'The last item has a trailing comma.' };
  const isItem = above.endsWith(',') && above.search(/\S/) === text.search(/\S/) && /[^,;({[]$/.test(text);
  return isItem && { source, message: 'The last item has no trailing comma.' };
}
