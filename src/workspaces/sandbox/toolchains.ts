import { posix } from 'node:path';
import type { Env } from '../../base/home.ts';
import { TOOLCHAIN_VARIABLES } from '../../system/environment.ts';
import type { Disk } from './disk.ts';

const { basename, dirname, isAbsolute, join } = posix;

const CERTIFICATE_VARIABLES = [
  ...['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'],
  ...['REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'],
];

/** A `bin` with one of these beside it belongs to an installation. Any other may be a project's, beside its sources. */
const MARKS = ['pyvenv.cfg', 'conda-meta', 'lib/node_modules', 'lib/rustlib', 'lib/modules', 'pkg/tool', 'bin/m2.conf'];

export function foldersOnPath(env: Env): string[] {
  return (env.PATH ?? '').split(':').filter(isAbsolute);
}

/** The programs on the user's PATH, with the files that they need. Any of them may lie in a place that we hide. */
export function toolchainsOf(env: Env, disk: Disk): string[] {
  const named = [...TOOLCHAIN_VARIABLES, ...CERTIFICATE_VARIABLES].flatMap((name) => env[name]?.split(':') ?? []);
  // A GOPATH holds the user's projects too.
  const tools = named.filter((path) => !env.GOPATH?.split(':').includes(path));
  return [...foldersOnPath(env).map((folder) => installationOf(folder, disk)), ...tools];
}

/** The folder that a program needs in order to run: the one that it is in, or the installation around that. */
export function installationOf(folder: string, disk: Disk): string {
  const packages = /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
  const isInstalled = basename(folder) === 'bin' && MARKS.some((mark) => disk.kind(join(dirname(folder), mark)));
  return packages ?? (isInstalled ? dirname(folder) : folder);
}
