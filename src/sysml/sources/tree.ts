import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { mapInBatches } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import { ifExists, readText } from '../../base/files.ts';
import { formatBytes } from '../../base/text.ts';
import { LIMITS } from '../limits.ts';
import type { SourceFile } from '../syntax/model.ts';
import { languageOf } from '../syntax/parse.ts';

export const CONFIG_FILE = 'config.yaml';

/** The files below a root, on disk or in a commit. */
export interface Tree {
  folder: string;
  /** The text of each model file and of the root's config.yaml, by its path below `folder`, with forward slashes. */
  files: Map<string, string>;
  /** The full paths of its .kpar files. */
  archives: string[];
  warnings: string[];
}

/** `root` is a folder, or one model file. */
export async function readTree(root: string, limit = new SizeLimit(root)): Promise<Tree> {
  const info = await ifExists(stat(root));
  if (!info)
    throw new TriangleError('invalid_path', `${root} does not exist. Name a folder of .sysml or .kerml files.`);
  const folder = info.isDirectory() ? root : dirname(root);
  const { names, warnings } = info.isDirectory() ? await walk(root) : { names: [basename(root)], warnings: [] };
  const wanted = names.filter(isWanted);
  const sizes = await mapInBatches(wanted, async (name) => (await ifExists(stat(join(folder, name))))?.size ?? 0);
  for (const [index, name] of wanted.entries()) limit.count(join(folder, name), sizes[index] ?? 0);
  const texts = await mapInBatches(wanted, (name) => readText(join(folder, name), LIMITS.fileBytes));
  const files = new Map<string, string>();
  for (const [index, name] of wanted.entries()) if (texts[index] !== undefined) files.set(name, texts[index]);
  const archives = names.filter((name) => /\.kpar$/i.test(name)).map((name) => join(folder, name));
  return { folder, files, archives, warnings };
}

export function toSources({ folder, files }: Tree, names: string[], origin: SourceFile['origin']): SourceFile[] {
  return names.flatMap((name) => {
    const language = languageOf(name);
    return language ? [{ path: join(folder, name), text: files.get(name) ?? '', language, origin }] : [];
  });
}

export function noModelFiles(root: string): TriangleError {
  return new TriangleError(
    'no_model_files',
    `There are no .sysml or .kerml files in ${root}. Name a path that has some.`,
  );
}

export function portable(path: string): string {
  return path.replaceAll('\\', '/');
}

export function isWanted(name: string): boolean {
  return name === CONFIG_FILE || (languageOf(name) !== undefined && !name.split('/').some(isSkipped));
}

/** Counts the files of one root or library before they are read, wherever they are kept. */
export class SizeLimit {
  private files = 0;
  private bytes = 0;

  constructor(private readonly root: string) {}

  count(path: string, size: number): void {
    if (size > LIMITS.fileBytes) {
      throw new TriangleError('too_large', `${path} is over the limit of ${formatBytes(LIMITS.fileBytes)}. Split it.`);
    }
    this.bytes += size;
    if (++this.files <= LIMITS.files && this.bytes <= LIMITS.modelBytes) return;
    const limit = `${LIMITS.files} model files or ${formatBytes(LIMITS.modelBytes)}`;
    throw new TriangleError('too_large', `${this.root} is over the limit of ${limit}. Name its folders separately.`);
  }
}

function isSkipped(part: string): boolean {
  return part.startsWith('.') || part === 'node_modules';
}

/** Links are not followed, so that neither indexing nor a rename can reach outside the root. */
async function walk(root: string): Promise<{ names: string[]; warnings: string[] }> {
  const [names, warnings, folders]: [string[], string[], string[]] = [[], [], ['']];
  let entries = 0;
  for (const folder of folders) {
    for (const entry of (await ifExists(readdir(join(root, folder), { withFileTypes: true }))) ?? []) {
      if (++entries > LIMITS.folderEntries) {
        const problem = `${root} holds more than ${LIMITS.folderEntries} files and folders`;
        throw new TriangleError('too_large', `${problem}. Name the folder that has the model.`);
      }
      if (isSkipped(entry.name)) continue;
      const name = folder + entry.name;
      if (entry.isDirectory()) folders.push(`${name}/`);
      else if (entry.isFile()) names.push(name);
      else if (entry.isSymbolicLink() && (languageOf(name) || (await leadsToFolder(join(root, name))))) {
        warnings.push(`${join(root, name)} is a symbolic link, and was not followed.`);
      }
    }
  }
  return { names, warnings };
}

async function leadsToFolder(link: string): Promise<boolean> {
  return (await stat(link).catch(() => undefined))?.isDirectory() === true;
}
