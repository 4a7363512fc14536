import { rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../base/files.ts';
import { ensureHome, type HomePaths } from '../base/home.ts';
import { redact } from '../base/redact.ts';

const MAX_LOG_BYTES = 2 * 2 ** 20;

export type Log = (level: 'info' | 'warn' | 'error', message: string, fields?: object) => void;

/**
 * Our own log, shared by every process: `logs/dev-triangle.log` and one older file. Entries are rare, so the file is
 * opened for each, which lets any process rotate it. Logging never fails the work that it describes.
 */
export function createLog(paths: HomePaths): Log {
  const path = join(paths.logs, 'dev-triangle.log');
  let written = Promise.resolve();
  return (level, message, fields = {}) => {
    const write = async () => {
      const { pino, destination, stdTimeFunctions } = (await import('pino')).default;
      await ensureHome(paths);
      if (((await ifExists(stat(path)))?.size ?? 0) > MAX_LOG_BYTES) await rename(path, `${path}.1`);
      const file = destination({ dest: path, mkdir: true, sync: true }).on('error', () => {});
      const options = { base: { pid: process.pid }, timestamp: stdTimeFunctions.isoTime };
      pino({ ...options, hooks: { streamWrite: redact } }, file)[level](fields, message);
      file.destroy();
    };
    written = written.then(write).catch(() => {});
  };
}
