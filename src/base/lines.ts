const EDGE_BYTES = 512;

interface LineHandlers {
  line(text: string): void;
  /** Called instead of `line` for one past the limit, of which only the two ends were kept. */
  overlong(head: string, tail: string, bytes: number): void;
}

/** Splits a byte stream into lines in bounded memory. A chunk may be reused by the caller once `push` returns. */
export class LineSplitter {
  #parts: Buffer[] = [];
  #bytes = 0;
  #head: string | undefined;
  readonly #maxBytes: number;
  readonly #handlers: LineHandlers;

  constructor(maxBytes: number, handlers: LineHandlers) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, start)) {
      if (this.#bytes === 0 && end - start <= this.#maxBytes) {
        this.#emit(chunk.toString('utf8', start, end));
      } else {
        this.#keep(chunk.subarray(start, end));
        this.flush();
      }
      start = end + 1;
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start));
  }

  /** Ends the line in progress, if there is one. */
  flush(): void {
    const [text, head, bytes] = [Buffer.concat(this.#parts).toString(), this.#head, this.#bytes];
    this.#parts = [];
    this.#bytes = 0;
    this.#head = undefined;
    if (head !== undefined) this.#handlers.overlong(head, text, bytes);
    else if (bytes > 0) this.#emit(text);
  }

  #emit(text: string): void {
    this.#handlers.line(text.endsWith('\r') ? text.slice(0, -1) : text);
  }

  #keep(part: Buffer): void {
    this.#bytes += part.length;
    if (this.#bytes <= this.#maxBytes) {
      this.#parts.push(Buffer.from(part));
      return;
    }
    this.#head ??= Buffer.concat([...this.#parts, part], EDGE_BYTES).toString();
    const ends = [...this.#parts.slice(-1), part].map((each) => each.subarray(-EDGE_BYTES));
    this.#parts = [Buffer.concat(ends).subarray(-EDGE_BYTES)];
  }
}
