import type { LedgerRecord } from '../../../ledger/store.ts';
import { formatDuration } from '../../base/duration.ts';
import { redact } from '../../base/redact.ts';
import { oneLine } from '../../base/text.ts';
import { whyStranded } from '../../jobs/list.ts';
import type { Runtime } from '../../system/runtime.ts';
import { screenOf, truncate } from '../screen.ts';
import { facts } from './format.ts';
import { stepText } from './render-job.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 120;
const CLEAR_LINE = '\r\x1b[K';

/** Tells on stderr how jobs go: a line for each step and, on a terminal, a last line that keeps moving. */
export class Progress {
  readonly #runtime: Runtime;
  readonly #ids: string[];
  readonly #startedAt = Date.now();
  readonly #told = new Map<string, number>();
  readonly #timer: NodeJS.Timeout | undefined;
  #records: LedgerRecord[] = [];
  #lacks: (string | undefined)[] = [];
  #updated = Promise.resolve();

  constructor(runtime: Runtime, ids: string[]) {
    this.#runtime = runtime;
    this.#ids = ids;
    const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
    this.#timer = isLive ? setInterval(() => this.#spin(), FRAME_MS).unref() : undefined;
  }

  /** A ledger that cannot be read is for the wait itself to report. */
  readonly update = (): void => {
    this.#updated = this.#updated.then(() => this.#tell()).catch(() => {});
  };

  /** True when it has printed anything. */
  async stop(): Promise<boolean> {
    if (this.#told.size > 0) this.update();
    await this.#updated;
    clearInterval(this.#timer);
    if (this.#timer) process.stderr.write(CLEAR_LINE);
    return this.#told.size > 0;
  }

  async #tell(): Promise<void> {
    const { colors, width } = screenOf(process.stderr);
    this.#records = await this.#runtime.store.getMany(this.#ids);
    for (const record of this.#records) {
      const { id, timeline } = record;
      for (const entry of timeline.slice(this.#told.get(id) ?? -1)) {
        const line = truncate(oneLine(redact(`${id} ${stepText(record, entry)}`)), width - 1);
        process.stderr.write(`${this.#timer ? CLEAR_LINE : ''}${colors.dim(line)}\n`);
      }
      this.#told.set(id, timeline.length);
    }
    const lacks = await Promise.all(this.#records.map((record) => whyStranded(this.#runtime, record)));
    for (const lack of new Set(lacks.filter((each) => !this.#lacks.includes(each)))) {
      if (lack) process.stderr.write(`${this.#timer ? CLEAR_LINE : ''}${colors.yellow(oneLine(redact(lack)))}\n`);
    }
    this.#lacks = lacks;
  }

  #spin(): void {
    const { colors, width } = screenOf(process.stderr);
    const waitedMs = Date.now() - this.#startedAt;
    const statuses = this.#records.map(({ status }) => oneLine(status));
    const counted = (status: string) => `${statuses.filter((each) => each === status).length} ${status}`;
    const now = statuses.length > 1 ? [...new Set(statuses)].map(counted).join(', ') : statuses[0];
    const frame = FRAMES.charAt(Math.floor(waitedMs / FRAME_MS) % FRAMES.length);
    const line = truncate(facts(now, formatDuration(waitedMs), 'Ctrl-C leaves it running'), width - 3);
    process.stderr.write(`${CLEAR_LINE}${colors.cyan(frame)} ${line}`);
  }
}
