import stringWidth from 'fast-string-width';
import { oneLine } from '../../base/text.ts';
import { type Paint, type Screen, wrap } from '../screen.ts';
import type { Suggestion } from './suggestions.ts';

const READABLE_WIDTH = 110;
const INDENT = '  ';

/** Builds a page of sections. Every text passes through here, so none can carry a control sequence. */
export class Page {
  readonly colors: Screen['colors'];
  readonly #width: number;
  readonly #lines: string[] = [];
  #indent = '';

  constructor({ colors, width, isTerminal }: Screen) {
    this.colors = colors;
    this.#width = isTerminal ? Math.min(width, READABLE_WIDTH) : width;
  }

  section(title: string, note = ''): void {
    const fits = stringWidth(`${title}  ${note}`) <= this.#width;
    const beside = note && fits ? `  ${this.colors.dim(oneLine(note))}` : '';
    this.#lines.push('', this.colors.bold(title) + beside);
    this.#indent = INDENT;
    if (!fits) this.text(note, this.colors.dim);
  }

  text(text: string | null | undefined, paint: Paint = String): void {
    for (const line of text ? this.#wrap(oneLine(text), 0) : []) this.#lines.push(this.#indent + paint(line));
  }

  /** An entry whose later lines hang behind its mark. */
  item(mark: string, text: string, paintMark: Paint = String, paint: Paint = String): void {
    const hang = ' '.repeat(stringWidth(mark));
    for (const [index, line] of this.#wrap(oneLine(text), hang.length + 1).entries()) {
      this.#lines.push(`${this.#indent}${index === 0 ? paintMark(mark) : hang} ${paint(line)}`);
    }
  }

  /** Words of an agent or a program. Every line has the bar, so that none can pass for one of ours. */
  quote(text: string | null | undefined): void {
    for (const line of text?.trim() ? this.#wrap(text.trimEnd(), 2, true) : []) {
      this.#lines.push(`${this.#indent}${this.colors.dim('│')} ${line}`.trimEnd());
    }
  }

  /** A command is never wrapped or cut, so that it can be copied. */
  suggest(suggestions: Suggestion[]): void {
    const column = Math.max(0, ...suggestions.map(({ command = '' }) => stringWidth(command)));
    const room = this.#width - this.#indent.length - column - 2;
    const isBeside = suggestions.every(({ command, why }) => !command || stringWidth(why) <= room);
    for (const { command, why } of suggestions) {
      if (!command) {
        this.text(why);
        continue;
      }
      const beside = isBeside ? ' '.repeat(column - stringWidth(command) + 2) + this.colors.dim(oneLine(why)) : '';
      this.#lines.push(this.#indent + this.colors.cyan(oneLine(command)) + beside);
      if (!isBeside) this.item(' ', why, String, this.colors.dim);
    }
  }

  toString(): string {
    return this.#lines.join('\n');
  }

  #wrap(text: string, margin: number, hard = false): string[] {
    return wrap(text, this.#width - this.#indent.length - margin, hard);
  }
}
