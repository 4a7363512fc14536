import { unescape as decode } from 'node:querystring';
import type { Env } from '../base/home.ts';
import { isMirrorVariable } from '../base/mirrors.ts';
import { registerVariables } from '../base/redact.ts';
import { words } from '../base/words.ts';

/** They say which toolchain to use. That differs from one project's shell to the next, so a job records them. */
export const TOOLCHAIN_VARIABLES = words(`JAVA_HOME GOROOT GOPATH CARGO_HOME RUSTUP_HOME PYENV_ROOT PYENV_VERSION
  VIRTUAL_ENV CONDA_PREFIX NVM_DIR VOLTA_HOME PNPM_HOME ASDF_DIR ASDF_DATA_DIR GRADLE_USER_HOME`);

/**
 * What any program needs to find its tools, its configuration and the network. None holds a credential, unless a
 * proxy's address has a password in it.
 */
const ALLOWED = new Set([
  ...words('PATH HOME USER LOGNAME SHELL TERM TMPDIR TMP TEMP TZ LANG LANGUAGE DBUS_SESSION_BUS_ADDRESS'),
  ...words('HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY'),
  ...words('SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO'),
  ...words('SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA'),
  ...words('LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS'),
  ...TOOLCHAIN_VARIABLES,
]);

/**
 * The environment of an agent or a check: the allowlist, plus the variables that its profile or suite names.
 * The values of those are redacted from then on, since we cannot know which of them are secret.
 */
export function narrowEnvironment(env: Env, named: readonly string[] = []): Record<string, string> {
  const extra = pickVariables(withoutDatabase(env), named);
  registerVariables(Object.entries(extra));
  const allowed = Object.keys(env).filter((name) => ALLOWED.has(name.toUpperCase()) || /^(LC|XDG)_/.test(name));
  return { ...pickVariables(env, [...allowed, ...mirrorVariables(env)]), ...extra };
}

/** Whoever has the team's password can do all that a member can, so no program but our own gets it, whatever it names. */
export function withoutDatabase(env: Env): Env {
  const url = env.DEV_TRIANGLE_DATABASE_URL?.trim();
  // The driver falls back on PGPASSWORD. Beside a URL with another password, that belongs to the project's own database.
  const own = decode(/^[^/]*\/\/[^:/]*:([^/]*)@/.exec(url ?? '')?.[1] ?? '');
  const withheld = ['DEV_TRIANGLE_DATABASE_URL', url && (!own || own === env.PGPASSWORD) && 'PGPASSWORD'];
  return Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name.toUpperCase())));
}

/** The names of the variables in `env` that point a package manager at a mirror. A job records these too. */
export function mirrorVariables(env: Env): string[] {
  return Object.keys(env).filter((name) => env[name] && isMirrorVariable(name));
}

/** Those of `names` that are set and not empty. */
export function pickVariables(env: Env, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}
