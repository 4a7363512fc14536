import { join, posix } from 'node:path';
import * as z from 'zod';
import { exists } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';
import { type Files, walk } from './files.ts';
import { isOutside, pathFrom } from './steps.ts';

const INSTALLED_MANIFEST = /(^|\/)node_modules\/(@[^/]+\/)?[^/.][^/]*\/package\.json$/;
const DEPENDENCY_KEYS = /dependencies$|^(overrides|resolutions|pnpm)$/i;
/** Install scripts that only build or fetch a part of their own package. Any other may read the project, as Prisma's does. */
const NATIVE_BUILD = /^(node-gyp|node-pre-gyp|prebuild-install|napi-postinstall|cmake-js)\b/;
const SELF_CONTAINED =
  /^(esbuild|sharp|core-js(-pure)?|es5-ext|protobufjs|unrs-resolver|workerd|@swc\/core|@parcel\/watcher|@tailwindcss\/oxide|@biomejs\/biome)$/;

const manifestSchema = z
  .looseObject({ name: z.string().catch(''), scripts: z.record(z.string(), z.string()).catch({}) })
  .catch({ name: '', scripts: {} });
export type Manifest = z.infer<typeof manifestSchema>;

export async function manifestIn(files: Files, folder: string): Promise<Manifest> {
  return manifestSchema.parse(tryParseJson(await files.text(folder, 'package.json')));
}

/**
 * The files of the packages that these manifests take from a path, which an install may copy.
 * Undefined where one of them is not in the workspace.
 */
export async function localPackages(files: Files, manifests: string[]): Promise<string[] | undefined> {
  const [queue, found] = [new Set(manifests), new Set<string>()];
  for (const manifest of queue) {
    for (const path of await pathsNamedIn(files, manifest)) {
      if (isOutside(path) || !files.has(path)) return undefined;
      for (const file of files.below(path)) found.add(file);
      if (files.has(path, 'package.json')) queue.add(posix.join(path, 'package.json'));
    }
  }
  return [...found];
}

async function pathsNamedIn(files: Files, path: string): Promise<string[]> {
  const folder = posix.dirname(path);
  const named = (text: string, pattern: RegExp) =>
    [...text.matchAll(pattern)].map(([, to = '']) => pathFrom(folder, to));
  // pnpm's lockfile also has `file:` for a package of the workspace that is injected, and so copied.
  if (path.endsWith('.yaml')) return named(await files.text(path), /(?<!specifier: ['"]?)\bfile:([^\s'"(),:]+)/g);
  const lists = Object.entries(await manifestIn(files, folder)).filter(([key]) => DEPENDENCY_KEYS.test(key));
  return named(JSON.stringify(lists), /:"(?:file:|link:|portal:|(?=\.\.?\/|\/|~\/))([^"]+)"/g);
}

/** The names of the installed packages that have an install script, by whether it can depend on the project. */
export async function packagesWithScripts(files: Files): Promise<{ selfContained: string[]; others: string[] }> {
  const [selfContained, others] = [new Set<string>(), new Set<string>()];
  for (const installed of (await files.added()).filter((path) => posix.basename(path) === 'node_modules')) {
    for (const path of (await walk(files.root, installed)).keys()) {
      if (!INSTALLED_MANIFEST.test(path)) continue;
      const folder = posix.dirname(path);
      const { name, scripts } = await manifestIn(files, folder);
      const lines = [scripts.preinstall, scripts.install, scripts.postinstall].filter((line) => line !== undefined);
      if (!name || (lines.length === 0 && !(await exists(join(files.root, folder, 'binding.gyp'))))) continue;
      const isSelfContained = SELF_CONTAINED.test(name) || lines.every((line) => NATIVE_BUILD.test(line));
      (isSelfContained ? selfContained : others).add(name);
    }
  }
  return { selfContained: [...selfContained].sort(), others: [...others].sort() };
}
