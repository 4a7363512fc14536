import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { PROJECT, writeFiles } from '../support/index.ts';

/** Unpacks the stored home folder and its repository into a sandbox. Returns the text files and the records in them. */
export function unpackHome(box) {
  const packed = JSON.parse(
    gunzipSync(readFileSync(new URL('fixtures/home-0.1.0.json.gz', import.meta.url))).toString(),
  );
  const here = { ROOT: box.root, PROJECT, NODE: process.execPath, PATH: box.env.PATH, JULES: box.env.JULES_BASE_URL };
  // Forward slashes need no escape in JSON or in git's files, and Windows takes them too.
  const fill = (text) => text.replace(/{{([A-Z]+)}}/g, (_, name) => here[name].replaceAll('\\', '/'));
  const files = Object.entries(packed).map(([path, content]) => [
    path,
    typeof content === 'string' ? fill(content) : Buffer.from(content.base64, 'base64'),
  ]);
  writeFiles(box.root, Object.fromEntries(files));
  // Logs are shown in the order of their times.
  const hourAgo = Date.now() / 1000 - 3600;
  for (const [index, [path]] of files.entries()) utimesSync(join(box.root, path), hourAgo + index, hourAgo + index);

  /** The contents of the stored files whose paths hold all of these. */
  const stored = (...parts) =>
    files.filter(([path]) => parts.every((part) => path.includes(part))).map(([, content]) => content);
  const { jobs, handoffs } = JSON.parse(stored('/jobs.json')[0]);
  const archived = stored('/archive/').flatMap((text) => text.trimEnd().split('\n').slice(1));
  return {
    repo: join(box.root, 'repo'),
    stored,
    records: [...jobs, ...handoffs, ...archived.map((line) => JSON.parse(line))],
  };
}
