import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** All that a policy asks of the file system. It changes nothing. */
export interface Disk {
  /** Follows symlinks. `file` is anything but a folder. */
  kind(path: string): 'folder' | 'file' | undefined;
  /** With every symlink resolved, as far as the path exists. */
  real(path: string): string;
  list(folder: string): string[];
}

/** Synchronous, since a policy takes some hundred looks, each far cheaper than a trip to the thread pool. */
export const disk: Disk = {
  kind(path) {
    const info = orNothing(() => statSync(path, { throwIfNoEntry: false }));
    return info && (info.isDirectory() ? 'folder' : 'file');
  },
  real: (path) =>
    (disk.kind(path) && orNothing(() => realpathSync.native(path))) ??
    (dirname(path) === path ? path : join(disk.real(dirname(path)), basename(path))),
  list: (folder) => orNothing(() => readdirSync(folder)) ?? [],
};

/** What we may not look at, a confined program may not either. */
function orNothing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
