import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readlinkSync, rmSync, statfsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';

const UNSHARE = ['--user', '--map-root-user', '--mount'];
const OUTER_NAMESPACE = 'CHAOS_OUTER_NAMESPACE';
const DISK_BYTES = 48 * 2 ** 20;
const TMPFS = 0x01021994;

/** Whether this process is in a mount namespace that the campaign made for itself. */
export function hasOwnMounts() {
  const outer = process.env[OUTER_NAMESPACE];
  return outer !== undefined && outer !== readlinkSync('/proc/self/ns/mnt');
}

/** Runs this program again in a mount namespace of its own. Returns its exit code, or undefined where there is none. */
export function rerunWithOwnMounts(scratch) {
  if (spawnSync('unshare', [...UNSHARE, 'mount', '-t', 'tmpfs', 'probe', scratch]).status !== 0) return undefined;
  const env = { ...process.env, [OUTER_NAMESPACE]: readlinkSync('/proc/self/ns/mnt') };
  const program = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  return spawnSync('unshare', [...UNSHARE, ...program], { env, stdio: 'inherit' }).status ?? 1;
}

/** A small file system at `folder` that also holds `home`. Undefined without a namespace to mount it in. */
export function mountDisk(folder, home) {
  if (!hasOwnMounts()) return undefined;
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_BYTES}`, 'chaos', folder]);
  for (const path of [join(folder, 'home'), home]) mkdirSync(path, { recursive: true, mode: 0o700 });
  execFileSync('mount', ['--bind', join(folder, 'home'), home]);
  const filler = join(folder, 'filler');

  return {
    /** Leaves `spareBytes`, so that some writes fail at once and others halfway. */
    fill(spareBytes) {
      const { type, blocks, bsize } = statfsSync(folder);
      if (type !== TMPFS || blocks * bsize !== DISK_BYTES) throw new Error(`${folder} is not the campaign's own disk`);
      try {
        appendFileSync(filler, Buffer.alloc(DISK_BYTES));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
      truncateSync(filler, Math.max(0, statSync(filler).size - spareBytes));
    },
    clear: () => rmSync(filler, { force: true }),
    unmount: () => execFileSync('umount', ['--lazy', home, folder]),
  };
}
