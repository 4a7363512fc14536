import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';

const WARM_UP_MS = 5000;

/**
 * Runs a bundle, a function expression in ASCII, from V8's code cache. Node 20 has no module.enableCompileCache.
 * The cache sits beside the bundle; where that folder is read-only, the program merely starts slower.
 */
export function runCached(bundle: string, contentHash: string, require: NodeJS.Require): void {
  // A cache holds the functions that one run used, and the control plane's start is the one that clients time.
  const use = process.argv.slice(2).join(' ') === 'mcp' ? 'mcp' : 'any';
  // V8 compares only the length of the source, so the name has to carry the hash.
  const cachePath = `${bundle}.${contentHash}.${use}.${process.versions.v8}.v8cache`;
  const cachedData = attempt(() => readFileSync(cachePath));
  const script = new Script(readFileSync(bundle, 'latin1'), { filename: bundle, cachedData });

  if (!cachedData || script.cachedDataRejected) {
    // Saved late, because the cache holds only the functions that have run by then.
    const save = () => {
      clearTimeout(timer);
      process.off('exit', save);
      attempt(() => saveCache(script, bundle, cachePath, contentHash));
    };
    const timer = setTimeout(save, WARM_UP_MS).unref();
    process.once('exit', save);
  }
  const module = { exports: {} };
  script.runInThisContext()(require, module, module.exports, dirname(bundle));
}

function saveCache(script: Script, bundle: string, cachePath: string, contentHash: string): void {
  const temporary = `${cachePath}.${process.pid}.v8cache`;
  try {
    writeFileSync(temporary, script.createCachedData(), { flush: true });
    renameSync(temporary, cachePath);
  } finally {
    rmSync(temporary, { force: true });
  }
  for (const name of readdirSync(dirname(bundle))) {
    if (name.startsWith(`${basename(bundle)}.`) && name.endsWith('.v8cache') && !name.includes(contentHash)) {
      rmSync(join(dirname(bundle), name), { force: true });
    }
  }
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
