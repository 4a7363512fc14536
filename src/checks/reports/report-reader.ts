import { realpath } from 'node:fs/promises';
import { messageOf } from '../../base/errors.ts';
import { readUntrusted } from '../../base/files.ts';

/** For all the reports of one command together. */
const MAX_BYTES = 64 * 2 ** 20;

/** Reads the files that one command left, which the code under test could have made into anything. */
export class ReportReader {
  /** Why files were passed over. */
  readonly problems: string[] = [];
  #bytesLeft = MAX_BYTES;

  /** `path` starts with a folder's real path, so any other difference from its own real path is a symlink. */
  async read(path: string): Promise<string | undefined> {
    try {
      const text = (await realpath(path)) === path ? await readUntrusted(path, this.#bytesLeft) : undefined;
      if (text === undefined) this.problems.push(`${path} was not read, since it is not a regular file.`);
      this.#bytesLeft -= text?.length ?? 0;
      return text;
    } catch (error) {
      this.problems.push(messageOf(error));
      return undefined;
    }
  }
}
