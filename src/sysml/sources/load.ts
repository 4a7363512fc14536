import { join, posix, relative, resolve, sep } from 'node:path';
import { unique } from '../../base/collections.ts';
import type { Env } from '../../base/home.ts';
import type { SourceFile } from '../syntax/model.ts';
import { languageOf } from '../syntax/parse.ts';
import { type ModelConfig, readConfig } from './config.ts';
import { locateLibraries } from './libraries.ts';
import { portable, readTree, type Tree, toSources } from './tree.ts';

export interface Sources {
  /** In load order. */
  files: SourceFile[];
  libraries: string[];
  warnings: string[];
}

/** The model files of a tree, as its config.yaml orders them, and where its libraries are. */
export async function sourcesOf(tree: Tree, env: Env): Promise<Sources> {
  const config = await readConfig(tree);
  const warnings = [...tree.warnings];
  const libraries = await locateLibraries(tree.folder, config, env, warnings);
  // A library that is kept inside the root is not part of the model.
  const inside = libraries.filter((path) => path.startsWith(tree.folder + sep));
  const isLibrary = (name: string) => inside.some((path) => join(tree.folder, name, sep).startsWith(path + sep));
  const names = inLoadOrder(tree, config, warnings).filter((name) => !isLibrary(name));
  return { files: toSources(tree, names, 'model'), libraries, warnings };
}

export async function readSources(root: string, env: Env): Promise<Sources> {
  return sourcesOf(await readTree(root), env);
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
