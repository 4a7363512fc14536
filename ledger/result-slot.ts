import { basename, dirname, join, relative } from 'node:path';
import * as z from 'zod';
import { decodeText } from '../src/base/encoding.ts';
import { realPath } from '../src/base/files.ts';
import type { HomePaths } from '../src/base/home.ts';
import { tryParseJson } from '../src/base/json.ts';
import { redact } from '../src/base/redact.ts';
import { formatBytes, sha256 } from '../src/base/text.ts';
import { type Artifact, type Artifacts, chunksOf } from './artifacts.ts';
import { type Report, reportInput } from './report.ts';
import { MAX_RESULT_BYTES, parseResult, renderResult } from './result-file.ts';

/** Parsing redacts every field. */
const submittedSchema = z.object(reportInput).omit({ handoff: true, resultPath: true });

/** A report on its way to the ledger. */
export interface Letter {
  /** The result file's content, redacted. */
  text: string;
  /** What `text` was rendered from. Absent when an agent wrote the file by hand. */
  submitted?: Report;
}

export function letterOf(report: Report): Letter {
  return { text: redact(renderResult(report)), submitted: report };
}

export function reportIn({ text, submitted }: Letter): Report {
  return submitted ?? parseResult(text);
}

/**
 * One result file. A submitted report is enclosed beside it as JSON until the ledger has taken it. The enclosure is
 * written first and named after the file's content, so it can never be mistaken for that of another report.
 */
export class ResultSlot {
  readonly path: string;
  readonly #artifacts: Artifacts;
  readonly #file: Artifact;

  /** `path` lies in `paths.results`, perhaps by way of a symlink. */
  static async at({ artifacts, paths }: { artifacts: Artifacts; paths: HomePaths }, path: string) {
    const parent = dirname(path);
    const folder = parent === paths.results ? '' : relative(await realPath(paths.results), await realPath(parent));
    return new ResultSlot(artifacts, path, join(folder, basename(path)));
  }

  private constructor(artifacts: Artifacts, path: string, key: string) {
    this.#artifacts = artifacts;
    this.path = path;
    this.#file = { kind: 'result', key };
  }

  /** The file as it was written, finished or not. */
  async read(): Promise<string | undefined> {
    const bytes = await this.#artifacts.read(this.#file, { offset: 0, length: MAX_RESULT_BYTES + 1 });
    if (!bytes || bytes.length <= MAX_RESULT_BYTES) return bytes && decodeText(bytes);
    return `This result was not read: it is over the limit of ${formatBytes(MAX_RESULT_BYTES)}. Submit a shorter one.`;
  }

  /** The letter of what `read` gave. It is redacted again, since its writer may have known fewer secrets than we do. */
  async open(written: string): Promise<Letter> {
    // Escapes make JSON longer than its rendering.
    const json = await this.#artifacts.read(this.#enclosure(written), { offset: 0, length: 4 * MAX_RESULT_BYTES });
    const submitted = json && submittedSchema.safeParse(tryParseJson(json.toString())).data;
    return submitted ? letterOf(submitted) : { text: redact(written) };
  }

  async post({ text, submitted }: Letter): Promise<void> {
    if (submitted) await this.#artifacts.write(this.#enclosure(text), JSON.stringify(submitted));
    await this.#artifacts.write(this.#file, text);
  }

  dropEnclosure(written: string): Promise<void> {
    return this.#artifacts.remove(this.#enclosure(written));
  }

  /** Empties the slot, and keeps what it held as the result `key`. */
  async moveTo(key: string): Promise<void> {
    const { bytes } = await this.#artifacts.measure(this.#file);
    if (bytes > 0) await this.#artifacts.write({ kind: 'result', key }, chunksOf(this.#artifacts, this.#file));
    await this.clear();
  }

  clear(): Promise<void> {
    return this.#artifacts.remove(this.#file);
  }

  #enclosure(text: string): Artifact {
    const { key } = this.#file;
    return { kind: 'result', key: join(dirname(key), `.${sha256(basename(key) + text).slice(0, 32)}.json`) };
  }
}
