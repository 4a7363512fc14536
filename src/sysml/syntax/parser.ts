import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { LIMITS } from '../limits.ts';
import {
  type Category,
  Element,
  type Name,
  type Problem,
  type Reference,
  type ReferenceKind,
  type Segment,
  type SourceFile,
} from './model.ts';
import { RESERVED } from './names.ts';
import { positionOf } from './positions.ts';
import { type Token, tokenize } from './tokens.ts';

const MAX_PROBLEMS = 100;
const MAX_FAILURES = 5000;
const MAX_LOOKAHEAD = 2000;

/** Thrown to leave a member that cannot be read. The problem is on record by then. */
export const ABANDON_MEMBER = new Error('syntax error');

/** The position in a file's tokens, and what has been built so far. The grammar is in the files beside this one. */
export class Parser {
  readonly problems: Problem[] = [];
  readonly elements: Element[] = [];
  token: Token;
  index = 0;
  /** Where the last token that was taken ends. */
  consumedTo = 0;
  private readonly tokens: Token[];
  private depth = 0;
  private failures = 0;

  constructor(readonly file: SourceFile) {
    this.tokens = tokenize(file, (problem) => this.report(problem));
    this.token = this.tokenAt(0);
  }

  at(kind: string): boolean {
    return this.token.kind === kind;
  }

  /** Whether the token is this word, for the few that act as keywords without being reserved. */
  atWord(word: string): boolean {
    return this.token.text === word && this.token.end - this.token.start === word.length;
  }

  atReference(): boolean {
    return this.at('NAME') || this.at('$');
  }

  peek(distance = 1): string {
    return this.tokenAt(this.index + distance).kind;
  }

  /** The distance to the token after the one at `distance`, or after its partner if that one opens a bracket. */
  past(distance: number): number {
    const { closedAt } = this.tokenAt(this.index + distance);
    return closedAt > 0 ? closedAt - this.index + 1 : distance + 1;
  }

  /** The first of `kinds` before this member's body or end, outside brackets. */
  ahead(kinds: ReadonlySet<string>): string | undefined {
    for (let distance = 0, steps = 0; steps < MAX_LOOKAHEAD; distance = this.past(distance), steps++) {
      const kind = this.peek(distance);
      if (kind === '{' && this.isExpressionBody(distance)) continue;
      if (kinds.has(kind)) return kind;
      if (kind === ';' || kind === '{' || kind === '}' || kind === 'END') break;
    }
    return undefined;
  }

  next(): Token {
    const taken = this.token;
    if (taken.kind !== 'END') this.token = this.tokenAt(++this.index);
    this.consumedTo = taken.end;
    return taken;
  }

  eat(kind: string): boolean {
    if (!this.at(kind)) return false;
    this.next();
    return true;
  }

  expect(kind: string): Token {
    return this.at(kind) ? this.next() : this.fail(kind === 'STRING' ? 'a string' : `'${kind}'`);
  }

  name(): Name {
    if (!this.at('NAME')) this.fail('a name');
    const { text, start, end } = this.next();
    if (text.length > LIMITS.nameLength) this.refuse(`has a name of more than ${LIMITS.nameLength} characters`);
    return { text, start, end };
  }

  /** Starts a child of `owner` at the current token. It is a feature until its keyword says otherwise. */
  begin(owner: Element, metaclass: string, category: Category = 'feature'): Element {
    const element = new Element(this.file, owner, metaclass, this.token.start);
    element.category = category;
    owner.children.push(element);
    this.elements.push(element);
    return element;
  }

  /** Reads, with `read`, a child that is written as a piece of its owner's declaration. */
  shorthand(owner: Element, traits: Partial<Element> & { metaclass: string }, read?: (element: Element) => void) {
    const element = Object.assign(this.begin(owner, traits.metaclass), traits);
    element.isShorthand = true;
    read?.(element);
    element.end = this.consumedTo;
    return element;
  }

  /** A qualified name, or a chain of them joined by dots. */
  reference(owner: Element, kind: ReferenceKind): Reference {
    const segments = [this.segment(false)];
    while (this.continuesReference()) {
      segments.push(this.segment(this.next().kind === '.'));
      if (segments.length > LIMITS.nesting) this.refuse(`has a name of more than ${LIMITS.nesting} parts`);
    }
    const reference = { kind, owner, segments, base: undefined, target: undefined };
    owner.references.push(reference);
    return reference;
  }

  references(owner: Element, kind: ReferenceKind): void {
    do this.reference(owner, kind);
    while (this.eat(','));
  }

  /** Every rule that can contain itself goes through here, which bounds the call stack. */
  nested<T>(read: () => T): T {
    if (++this.depth > LIMITS.nesting) this.refuse(`is nested more than ${LIMITS.nesting} levels deep`);
    try {
      return read();
    } finally {
      this.depth--;
    }
  }

  startsLine(): boolean {
    return /[\r\n]/.test(this.file.text.slice(this.consumedTo, this.token.start));
  }

  fail(expected: string): never {
    this.complain(expected);
    if (++this.failures === MAX_FAILURES) this.giveUp();
    throw ABANDON_MEMBER;
  }

  complain(expected: string, offset = this.token.start): void {
    if (this.problems.length >= 2 * MAX_PROBLEMS) return;
    const isReserved = expected === 'a name' && RESERVED[this.file.language].has(this.token.kind);
    const hint = isReserved ? ' (a reserved word needs quotes)' : '';
    this.report({ severity: 'error', offset, message: `expected ${expected} but found ${shown(this.token)}${hint}` });
  }

  report(problem: Problem): void {
    const isRepeat = this.problems.at(-1)?.offset === problem.offset;
    const count = this.problems.length;
    // Warnings stop earlier, so that they cannot crowd out the errors.
    if (!isRepeat && count < (problem.severity === 'error' ? 2 : 1) * MAX_PROBLEMS) this.problems.push(problem);
  }

  /** What fails this often is no model, and recovering from each failure would take long. */
  private giveUp(): void {
    const message = `after ${MAX_FAILURES} syntax errors, the rest of the file is not read`;
    this.problems.push({ severity: 'error', offset: this.token.start, message });
    this.index = this.tokens.length - 1;
    this.token = this.tokenAt(this.index);
  }

  private isExpressionBody(distance: number): boolean {
    const before = distance > 0 ? this.peek(distance - 1) : '';
    if (before !== 'NAME') return before === '.' || before === '.?';
    let beforeName = distance - 2;
    while (beforeName > 1 && this.peek(beforeName) === '::') beforeName -= 2;
    return beforeName >= 0 && this.peek(beforeName) === '->';
  }

  private continuesReference(): boolean {
    if (this.at('::')) return this.peek() === 'NAME';
    return this.at('.') && (this.peek() === 'NAME' || this.peek() === '$');
  }

  private segment(followsDot: boolean): Segment {
    const isGlobal = this.eat('$');
    if (isGlobal) this.expect('::');
    const { text, start, end } = this.name();
    return { text, start, end, followsDot, isGlobal, target: undefined };
  }

  private refuse(problem: string): never {
    const { line } = positionOf(this.file, this.token.start);
    throw new TriangleError('too_large', `${this.file.path} ${problem} at line ${line}. Simplify it there.`);
  }

  private tokenAt(index: number): Token {
    return this.tokens[index] ?? this.tokenAt(this.tokens.length - 1);
  }
}

function shown({ kind, text }: Token): string {
  if (kind === 'END') return 'the end of the file';
  if (kind === 'STRING') return 'a string';
  return `'${clip(text, 40).replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1))}'`;
}
