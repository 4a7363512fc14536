import { randomUUID } from 'node:crypto';
import { lstat, utimes } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import * as z from 'zod';
import { ifExists, withRegularFile } from '../../src/base/files.ts';
import type { HomePaths } from '../../src/base/home.ts';
import { type Artifact, type Artifacts, chunksOf } from '../artifacts.ts';
import { artifactFolder, openFileArtifacts } from '../file-artifacts.ts';
import type { Database } from './database.ts';

const CHUNK_BYTES = 2 ** 18;
/** What one statement reads. All of a large artifact would take longer on a slow line than a statement may. */
const PAGE_BYTES = 2 ** 20;
/** The keys below the group $2. In the order of bytes, `0` follows the slash. */
const BELOW = `key > $2 || '/' AND key < $2 || '0'`;

const size = z.object({ bytes: z.coerce.number(), changedAt: z.number() });
const rowSchema = size.extend({ version: z.string(), home: z.string() });

export interface SharedArtifacts extends Artifacts {
  /** Sends what a program has added to the local file since this process last sent it. It must be redacted already. */
  share(artifact: Artifact): Promise<void>;
}

/**
 * Artifacts in PostgreSQL. Programs read and write files, so each is written to this home's folder first. That file is
 * its content here until another home writes it. Only `write` and `share` send anything: an agent's raw report stays here.
 */
export function openPostgresArtifacts(database: Database, paths: HomePaths, home: string): SharedArtifacts {
  const files = openFileArtifacts(paths);
  const sent = new Map<string, { version: string; bytes: number }>();
  const nameOf = (artifact: Artifact) => [
    artifact.kind,
    relative(artifactFolder(paths, artifact.kind), files.localPath(artifact)).replaceAll(sep, '/'),
  ];

  /** The artifact's row, where that and not the local file has its content. */
  async function rowInForce(artifact: Artifact) {
    const [row] = await database.query(
      rowSchema,
      'SELECT version, bytes, changed_at AS "changedAt", home FROM dev_triangle.artifacts WHERE kind = $1 AND key = $2',
      nameOf(artifact),
    );
    return row?.home === home && (await ifExists(lstat(files.localPath(artifact)))) ? undefined : row;
  }

  async function share(artifact: Artifact): Promise<void> {
    const path = files.localPath(artifact);
    await withRegularFile(path, async (file, bytes) => {
      const earlier = sent.get(path);
      if (earlier?.bytes === bytes) return;
      const { version, bytes: from } = earlier && earlier.bytes < bytes ? earlier : { version: randomUUID(), bytes: 0 };
      // By this note, the chunks of an upload that never ends are found and pruned.
      if (from === 0)
        await database.run('INSERT INTO dev_triangle.writes VALUES ($1) ON CONFLICT DO NOTHING', [version]);
      for (let start = from; start < bytes; start += CHUNK_BYTES) {
        const { buffer } = await file.read({
          buffer: Buffer.alloc(Math.min(CHUNK_BYTES, bytes - start)),
          position: start,
        });
        await database.run(
          `INSERT INTO dev_triangle.chunks VALUES ($1, $2, $3)
           ON CONFLICT (version, start) DO UPDATE SET content = excluded.content
           WHERE length(excluded.content) > length(chunks.content)`,
          [version, start, buffer],
        );
      }
      const [kind, key] = nameOf(artifact);
      const columns = { kind, key, version, bytes, home, changed_at: (await file.stat()).mtimeMs };
      await database.run('SELECT dev_triangle.write_artifact($1, $2, $3)', [...database.writer, columns]);
      sent.set(path, { version, bytes });
    });
  }

  /** Undefined once that version is gone. */
  async function readVersion(version: string, offset: number, end: number): Promise<Buffer | undefined> {
    const pages: Buffer[] = [];
    for (let from = offset; from < end; from += PAGE_BYTES) {
      const to = Math.min(end, from + PAGE_BYTES);
      const chunks = await database.query(
        z.object({ start: z.coerce.number(), content: z.instanceof(Buffer) }),
        `SELECT start, content FROM dev_triangle.chunks
         WHERE version = $1 AND start > $2::bigint - ${CHUNK_BYTES} AND start < $3 AND start + length(content) > $2
         ORDER BY start`,
        [version, from, to],
      );
      const [first] = chunks;
      if (!first) return undefined;
      pages.push(Buffer.concat(chunks.map(({ content }) => content)).subarray(from - first.start, to - first.start));
    }
    return Buffer.concat(pages);
  }

  const artifacts: SharedArtifacts = {
    share,
    localPath: files.localPath,

    async write(artifact, content) {
      await files.write(artifact, content);
      sent.delete(files.localPath(artifact));
      await share(artifact);
    },

    async read(artifact, { offset, length } = { offset: 0, length: Number.POSITIVE_INFINITY }) {
      for (;;) {
        const row = await rowInForce(artifact);
        if (!row) return files.read(artifact, { offset, length });
        const content = await readVersion(row.version, offset, Math.min(row.bytes, offset + length));
        if (content) return content;
        // It has been replaced since we read its row, unless somebody has deleted chunks by hand.
        if ((await rowInForce(artifact))?.version === row.version) return undefined;
      }
    },

    async measure(artifact) {
      const row = await rowInForce(artifact);
      if (row) return size.parse(row);
      const here = await files.measure(artifact);
      const [group] = await database.query(
        size,
        `SELECT sum(bytes) AS bytes, max(changed_at) AS "changedAt" FROM dev_triangle.artifacts
         WHERE kind = $1 AND ${BELOW} HAVING count(*) > 0`,
        nameOf(artifact),
      );
      if (!group) return here;
      return { bytes: Math.max(here.bytes, group.bytes), changedAt: Math.max(here.changedAt, group.changedAt) };
    },

    async list(kind, group) {
      const shared = await database.query(
        z.object({ key: z.string(), isGroup: z.boolean() }),
        `SELECT DISTINCT top || split_part(rest, '/', 1) AS key, strpos(rest, '/') > 0 AS "isGroup"
         FROM dev_triangle.artifacts, coalesce($2 || '/', '') AS top, substr(key, length(top) + 1) AS rest
         WHERE kind = $1 AND ($2::text IS NULL OR ${BELOW})`,
        group === undefined ? [kind, undefined] : nameOf({ kind, key: group }),
      );
      const all = [...(await files.list(kind, group)), ...shared.map((each) => ({ kind, ...each }))];
      return [...new Map(all.map((each) => [each.key, each])).values()];
    },

    async remove(artifact) {
      await database.run('SELECT dev_triangle.remove_artifacts($1, $2, $3, $4)', [
        ...database.writer,
        ...nameOf(artifact),
      ]);
      await files.remove(artifact);
    },

    async localCopy(artifact) {
      const [row, here] = [await rowInForce(artifact), await files.measure(artifact)];
      if (row && (row.bytes !== here.bytes || Math.abs(row.changedAt - here.changedAt) >= 1)) {
        await files.write(artifact, chunksOf(artifacts, artifact));
        await utimes(files.localPath(artifact), Date.now() / 1000, row.changedAt / 1000);
      }
      return files.localCopy(artifact);
    },
  };
  return artifacts;
}
