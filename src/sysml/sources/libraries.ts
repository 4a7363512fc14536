import { delimiter, join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { unique } from '../../base/collections.ts';
import { decodeText } from '../../base/encoding.ts';
import { messageOf, TriangleError, tolerating } from '../../base/errors.ts';
import { exists, realPath } from '../../base/files.ts';
import { type Env, userPath } from '../../base/home.ts';
import { LIMITS } from '../limits.ts';
import { Library } from '../resolve/library.ts';
import type { SourceFile } from '../syntax/model.ts';
import type { ModelConfig } from './config.ts';
import { isWanted, portable, readTree, SizeLimit, type Tree, toSources } from './tree.ts';

/** Those of the variable, then those of config.yaml. The first to declare a name has it. */
export async function locateLibraries(folder: string, config: ModelConfig, env: Env, warnings: string[]) {
  const paths = (env.SYSML_LIBRARY_PATH ?? '').split(delimiter).flatMap((entry) => entry.trim() || []);
  const hasVariable = paths.length > 0;
  for (const entry of [config.library ?? []].flat()) {
    const path = userPath(portable(entry), folder);
    // The variable is how one machine stands in for a path that was committed on another.
    if (!hasVariable || (await exists(path))) paths.push(path);
    else warnings.push(`config.yaml names the library ${entry}, which is not there. It was left out.`);
  }
  return unique(await Promise.all(paths.map((path) => realPath(userPath(path)))));
}

export async function loadLibrary(paths: readonly string[]): Promise<Library | undefined> {
  return paths.length > 0 ? new Library((await Promise.all(paths.map(readLibrary))).flat()) : undefined;
}

/** `path` is a model file, a .kpar file, or a folder of either. */
async function readLibrary(path: string): Promise<SourceFile[]> {
  const limit = new SizeLimit(path);
  const tree = await tolerating(['invalid_path'], readTree(path, limit));
  const trees = tree ? [tree] : [];
  for (const archive of tree?.archives.toSorted() ?? []) trees.push(await readArchive(archive, limit));
  const files = trees.flatMap((each) => toSources(each, [...each.files.keys()].sort(), 'library'));
  if (files.length > 0) return files;
  throw new TriangleError(
    'library_not_found',
    `There are no .sysml or .kerml files in ${path}, which is named as a library. Correct SYSML_LIBRARY_PATH, or ` +
      'library in config.yaml. The standard one is the sysml.library folder of the SysML v2 release.',
  );
}

/** A .kpar file is a zip of a project. It is read in memory, and yauzl holds each entry to the size that it states. */
async function readArchive(path: string, limit: SizeLimit): Promise<Tree> {
  const { openPromise } = await import('yauzl');
  const files = new Map<string, string>();
  try {
    const archive = await openPromise(path);
    let entries = 0;
    for await (const entry of archive.eachEntry()) {
      if (++entries > LIMITS.archiveEntries) {
        throw new TriangleError('too_large', `${path} has more than ${LIMITS.archiveEntries} entries. Split it.`);
      }
      // Some archivers start every name with "./".
      const name = posix.normalize(entry.fileName);
      if (!isWanted(name)) continue;
      limit.count(join(path, name), entry.uncompressedSize);
      files.set(name, decodeText(await buffer(await archive.openReadStreamPromise(entry))));
    }
  } catch (cause) {
    if (cause instanceof TriangleError) throw cause;
    const problem = `${path} cannot be read as a zip archive (${messageOf(cause)})`;
    throw new TriangleError('invalid_library', `${problem}. Get it again, or unpack it and name the folder.`, {
      cause,
    });
  }
  return { folder: path, files, archives: [], warnings: [] };
}
