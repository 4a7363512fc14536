import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { hasCode } from '../../base/errors.ts';
import { ifExists } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import { sha256 } from '../../base/text.ts';
import { mirrorVariables, narrowEnvironment, pickVariables, TOOLCHAIN_VARIABLES } from '../../system/environment.ts';
import { findProgram, run } from '../../system/process.ts';
import type { Files } from './files.ts';
import type { Install, Toolchain } from './install.ts';
import { homeOf } from './user-settings.ts';

/** Where a version manager's shim learns which version a folder wants. */
const VERSION_FILE = /^(\.tool-versions|\.?mise(\.local)?\.toml|\.prototools)$/;
const PROBE_TIMEOUT_MS = 20_000;

/** Of the inputs as they are now. Undefined where one is no plain file, as a link to a folder is not. */
export async function digestOfInputs(files: Files, { inputs }: Install): Promise<string | undefined> {
  const versions = files.below('.').filter((path) => VERSION_FILE.test(posix.basename(path)));
  const digests: string[] = [];
  for (const path of [...new Set([...inputs, ...versions])].sort()) {
    const info = await stat(join(files.root, path)).catch(() => undefined);
    if (!info?.isFile()) return undefined;
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(join(files.root, path))) hash.update(chunk);
    digests.push(path, `${info.mode & 0o100}`, hash.digest('hex'));
  }
  return sha256(JSON.stringify(digests));
}

/** Of all that an install depends on outside the workspace. `named` are the variables that the suite asks for. */
export async function digestOfMachine(given: Env, named: string[], { probe, manager, settings }: Toolchain) {
  const env = narrowEnvironment(given, named);
  const variables = pickVariables(env, [...TOOLCHAIN_VARIABLES, ...mirrorVariables(env), ...named].sort());
  const [program, ...args] = probe;
  // Node reads these certificates as it starts, which can triple its time. The probe connects to nothing.
  const { NODE_EXTRA_CA_CERTS: _, ...offline } = env;
  // Not in the workspace, whose files could make a shim run anything.
  const version = run(program, args, { cwd: homeOf(env), env: offline, timeoutMs: PROBE_TIMEOUT_MS }).then(
    ({ stdout }) => stdout,
    (error) => {
      if (hasCode(error, 'program_not_found', 'invalid_path')) return '';
      throw error;
    },
  );
  // A manager is slow to say its version, and an upgrade replaces its file.
  const path = manager && (await findProgram(manager, env));
  const file = path ? await ifExists(stat(path)) : undefined;
  return sha256(JSON.stringify([await version, file?.size, file?.ctimeMs, settings, variables]));
}
