import { posix } from 'node:path';
import type { Env } from '../../base/home.ts';
import { words } from '../../base/words.ts';

const { join } = posix;

/**
 * A folder that mixes what a run has to write with what the user's own programs will run or obey. The run gets a
 * stand-in: `shared` is the real thing, the other entries are read-only, and a new one is thrown away.
 */
export interface MixedFolder {
  folder: string;
  /** A name that ends with a slash is a folder. */
  shared: string[];
  /** Shared if they exist. A missing one is not made. */
  ifPresent?: string[];
  /** Entries that the stand-in starts without. */
  fresh?: string[];
  /** Missing entries of `shared` are made only if one of these programs is on PATH. */
  usedBy?: string[];
}

/** Each tool's folder also holds programs or settings, such as `~/.cargo/bin`, `~/.npm/_npx` or Gradle's `init.d`. */
export function packageCaches(env: Env, home: string): MixedFolder[] {
  const cache = env.XDG_CACHE_HOME || join(home, '.cache');
  const data = env.XDG_DATA_HOME || join(home, '.local/share');
  const tool = (usedBy: string, folder: string, shared: string, fresh?: string) => ({
    usedBy: words(usedBy),
    folder,
    shared: words(shared),
    fresh: fresh ? words(fresh) : [],
  });
  return [
    tool('npm', join(home, '.npm'), '_cacache/ _logs/', '_npx _prebuilds _update-notifier-last-checked'),
    tool('npm', cache, 'node-gyp/', 'typescript prisma'),
    // Install scripts of npm packages download browsers there, and fail if they cannot.
    { folder: cache, shared: [], ifPresent: words('ms-playwright puppeteer Cypress electron') },
    tool('corepack', join(cache, 'node'), 'corepack/'),
    tool('pnpm', env.PNPM_HOME || join(data, 'pnpm'), 'store/', '.tools'),
    tool('pnpm', cache, 'pnpm/'),
    tool('yarn', cache, 'yarn/'),
    tool('yarn', join(home, '.yarn'), 'berry/'),
    tool('bun', join(home, '.bun/install'), 'cache/'),
    tool('deno', cache, 'deno/'),
    tool('pip pip3 python3', cache, 'pip/'),
    tool('uv', cache, 'uv/'),
    tool('poetry', join(cache, 'pypoetry'), 'cache/ artifacts/', 'virtualenvs'),
    // Two cargos that do not share the lock files would spoil each other's downloads.
    tool(
      'cargo',
      env.CARGO_HOME || join(home, '.cargo'),
      'registry/ git/ .package-cache .package-cache-mutate',
      '.global-cache credentials credentials.toml',
    ),
    tool('go', join(env.GOPATH?.split(':')[0] || join(home, 'go'), 'pkg'), 'mod/ sumdb/'),
    tool('go', cache, 'go-build/', 'golangci-lint staticcheck'),
    tool('java mvn', join(home, '.m2'), 'repository/ wrapper/'),
    // With the user's list of daemons, a build would be handed to one that runs outside.
    tool(
      'java gradle',
      env.GRADLE_USER_HOME || join(home, '.gradle'),
      'caches/ wrapper/ jdks/',
      'daemon native workers notifications .tmp',
    ),
    tool('composer', cache, 'composer/'),
    tool('dotnet', join(home, '.nuget'), 'packages/'),
    tool('ccache', cache, 'ccache/'),
  ];
}

const KEYS = words(`.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .git-credential-cache .pypirc
  .vault-token .password-store .1password .terraform.d/credentials.tfrc.json .gem/credentials .local/share/keyrings
  .mozilla`);
const KEYS_IN_CONFIG = words('gcloud gh glab-cli git/credentials op opencode sops rclone google-chrome chromium');
const SIGN_INS = words(
  '.codex .claude .claude.json .gemini .cursor .copilot .qwen .config/github-copilot .local/share/opencode',
);

/** The usual places of keys, and of every agent's sign-in. */
export function keyPlaces(env: Env, home: string): string[] {
  const cargo = env.CARGO_HOME || join(home, '.cargo');
  return [
    ...[...KEYS, ...SIGN_INS].map((name) => join(home, name)),
    ...KEYS_IN_CONFIG.map((name) => join(env.XDG_CONFIG_HOME || join(home, '.config'), name)),
    ...['credentials', 'credentials.toml'].map((name) => join(cargo, name)),
    ...[env.COPILOT_HOME, env.QWEN_HOME, env.XDG_DATA_HOME && join(env.XDG_DATA_HOME, 'opencode')],
    ...[env.CODEX_HOME, env.CLAUDE_CONFIG_DIR, env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, '.gemini')],
    ...(env.DEV_TRIANGLE_DATABASE_URL ? databaseKeyPlaces(env, home) : []),
  ].filter((path) => path !== undefined);
}

/** What may let its reader into a team's database. With no team, these are the project's own, which its tests may need. */
function databaseKeyPlaces(env: Env, home: string) {
  const sslKey = new URLSearchParams(env.DEV_TRIANGLE_DATABASE_URL?.split('?')[1]).get('sslkey') ?? undefined;
  const usual = words('.pgpass .pg_service.conf .postgresql').map((name) => join(home, name));
  return [...usual, env.PGPASSFILE, env.PGSERVICEFILE, env.PGSSLKEY, sslKey];
}

/** Where there are sockets through which a command can have another started outside, or use a key. */
export function waysOut(env: Env, home: string): string[] {
  return [
    ...words('/run /var/run /var/snap/lxd/common /var/lib/lxd /var/lib/incus /mnt/wsl /mnt/wslg'),
    ...words('.colima .lima .orbstack .rd .local/share/containers .cache/git/credential').map((name) =>
      join(home, name),
    ),
    env.SSH_AUTH_SOCK,
    /^unix:\/\/(.+)/.exec(env.DOCKER_HOST ?? '')?.[1],
    /^unix:path=([^,;]+)/.exec(env.DBUS_SESSION_BUS_ADDRESS ?? '')?.[1],
  ].filter((path) => path !== undefined);
}

/** What has to stay in sight in the folders that we replace: name lookup, NixOS's programs, and databases. */
export const SYSTEM_PLACES =
  words(`/etc/resolv.conf /run/systemd/resolve /run/nscd /run/current-system /run/opengl-driver
  /run/postgresql /run/mysqld /run/mysql /run/mariadb /run/redis /run/valkey /run/mongodb /run/memcached`);

export const DATABASE_SOCKET = /^(\.s\.PGSQL\.\d+|(mysqlx?|mariadb|redis|valkey|mongodb-\d+)\.sock)$/;

/** In an agent's own folder, what its CLI would later run or obey, whatever the user has called it. */
export const LIKE_SETTINGS =
  /^(hooks?|plugins|extensions|skills|commands|agents|rules|prompts|scripts|local|packages)$|\.((ba|z)?sh|py|rb|[cm]?[jt]s|md|toml)$|(settings|config|hooks)[\w.]*\.json$/;
