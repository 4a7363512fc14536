import { join, posix, relative, resolve, sep } from 'node:path';
import { hasCode, TriangleError } from '../../base/errors.ts';
import { realPath } from '../../base/files.ts';
import { type Env, userPath } from '../../base/home.ts';
import { unique } from '../collections.ts';
import { Library } from '../resolve/library.ts';
import type { SourceFile } from '../syntax/model.ts';
import { languageOf } from '../syntax/parse.ts';
import { type ModelConfig, readConfig } from './config.ts';
import { readTree, type Tree } from './tree.ts';

export interface Sources {
  /** In load order. */
  files: SourceFile[];
  libraryPath: string | undefined;
  warnings: string[];
}

/** The model files of a tree, as its config.yaml orders them, and where its standard library is. */
export async function sourcesOf(tree: Tree, env: Env): Promise<Sources> {
  const config = await readConfig(tree);
  const libraryPath = await locateLibrary(tree.folder, config, env);
  // A copy of the library that is kept inside the root is not part of the model.
  const isLibraryInside = libraryPath?.startsWith(tree.folder + sep);
  const isLibrary = (name: string) => isLibraryInside && join(tree.folder, name).startsWith(`${libraryPath}${sep}`);
  const warnings = [...tree.warnings];
  const names = inLoadOrder(tree, config, warnings).filter((name) => !isLibrary(name));
  return { files: toSources(tree, names, 'model'), libraryPath, warnings };
}

export async function loadLibrary(path: string | undefined): Promise<Library | undefined> {
  if (path === undefined) return undefined;
  const tree = await readTree(path).catch((error) => {
    if (!hasCode(error, 'invalid_path')) throw error;
  });
  const files = tree ? toSources(tree, [...tree.files.keys()].sort(), 'library') : [];
  if (files.length > 0) return new Library(files);
  throw new TriangleError(
    'library_not_found',
    `There are no .sysml or .kerml files in ${path}, which is named as the standard library. Point ` +
      'SYSML_LIBRARY_PATH, or library in config.yaml, at the sysml.library folder of the SysML v2 release.',
  );
}

async function locateLibrary(folder: string, { library }: ModelConfig, env: Env): Promise<string | undefined> {
  if (env.SYSML_LIBRARY_PATH) return realPath(userPath(env.SYSML_LIBRARY_PATH));
  if (!library) return undefined;
  return realPath(library.startsWith('~') ? userPath(library) : resolve(folder, portable(library)));
}

/** The listed files, then the others in `model_dir`, then the rest; breadth first by path. */
function inLoadOrder({ folder, files }: Tree, config: ModelConfig, warnings: string[]): string[] {
  const below = (...parts: string[]) => portable(relative(folder, resolve(folder, ...parts.map(portable))));
  const depth = (name: string) => name.split('/').length;
  const names = [...files.keys()].filter(languageOf).sort((a, b) => depth(a) - depth(b) || (a < b ? -1 : 1));
  const modelDir = config.model_dir ?? '.';
  const inAnyCase = new Map(names.map((name) => [name.toLowerCase(), name]));

  const listed = [config.model_files ?? []].flat().flatMap((entry) => {
    const found = [below(modelDir, entry), below(entry)]
      .map((name) => (files.has(name) ? name : inAnyCase.get(name.toLowerCase())))
      .find((name) => name !== undefined);
    if (!found) warnings.push(`config.yaml lists ${entry}, which is no model file inside the root. It was left out.`);
    return found ?? [];
  });
  const prefix = posix.join(below(modelDir), '/').replace(/^\/$/, '');
  const inModelDir = names.filter((name) => name.startsWith(prefix));
  if (config.model_dir && inModelDir.length === 0) {
    warnings.push(`config.yaml names the model_dir ${modelDir}, which holds no model file inside the root.`);
  }
  return unique([...listed, ...inModelDir, ...names]);
}

function toSources({ folder, files }: Tree, names: readonly string[], origin: SourceFile['origin']): SourceFile[] {
  return names.flatMap((name) => {
    const language = languageOf(name);
    return language ? [{ path: join(folder, name), text: files.get(name) ?? '', language, origin }] : [];
  });
}

function portable(path: string): string {
  return path.replaceAll('\\', '/');
}
