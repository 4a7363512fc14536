import { posix } from 'node:path';
import type { Env } from '../../base/home.ts';
import type { Disk } from './disk.ts';
import {
  DATABASE_SOCKET,
  keyPlaces,
  LIKE_SETTINGS,
  type MixedFolder,
  packageCaches,
  SYSTEM_PLACES,
  waysOut,
} from './places.ts';
import { type Access, inForce, isWithin, type Rule, ruleFor } from './rules.ts';
import { foldersOnPath, installationOf, toolchainsOf } from './toolchains.ts';

const { dirname, isAbsolute, join, resolve } = posix;

/** A folder that an agent's CLI has to share with the user's own runs, as for the lock around renewing a sign-in. */
interface StateFolder {
  folder: string;
  /** Read-only. One that is missing is made first, with this content, so that no agent can make it. Null: a folder. */
  settings: Record<string, string | null>;
  /** Folders that the CLI fills with code for its own later use. The run gets empty ones. */
  fresh?: string[];
}

/** What one run needs beyond what every run gets. */
export interface Needs {
  write?: string[];
  read?: string[];
  /** Absolute paths of programs, which are given their installations. */
  programs?: string[];
  state?: StateFolder;
  mixed?: MixedFolder | MixedFolder[];
}

/** A writable folder that takes the place of another. */
export interface Swap {
  source: string;
  path: string;
}

export interface Situation extends Needs {
  /** The user's own environment, in which no repository has a say. */
  env: Env;
  home: string;
  /** Our home folder, and whatever of it was moved elsewhere. */
  ours: string[];
  /** `gitFolder` is its repository, which need not lie inside it. */
  checkout: { path: string; gitFolder: string; access: Access };
  swaps: Swap[];
  /** What the user's profile adds. */
  allowed: { write: string[]; read: string[] };
}

/** What a run can write, read and not see. The machine is read-only but for what is named here. */
export function policyFor(situation: Situation, disk: Disk): Rule[] {
  const { env, home, checkout, state, allowed } = situation;
  const policy = new Policy(disk);
  // A cache that the profile makes writable needs no stand-in. Allowing `/home` does not do that, since the home
  // folder's own rule has the longer path.
  const granted: Rule[] = [
    { path: disk.real(home), access: 'read' },
    ...allowed.write.map((folder) => ({ path: disk.real(folder), access: 'write' as const })),
  ];
  const isAllowed = (path: string) => ruleFor(granted, disk.real(path))?.access === 'write';

  policy.set('hidden', waysOut(env, home));
  policy.set('private', ['/tmp', '/var/tmp', env.TMPDIR, env.TMP, env.TEMP, env.XDG_RUNTIME_DIR]);
  policy.set('read', [home]);
  const isOnPath = (name: string) => foldersOnPath(env).some((folder) => disk.kind(join(folder, name)));
  const caches = packageCaches(env, home).filter(({ folder }) => !isAllowed(folder));
  policy.standIn(caches, (cache) => cache.usedBy?.some(isOnPath));
  policy.set('hidden', [...keyPlaces(env, home), ...situation.ours]);
  policy.set(checkout.access, [checkout.path]);
  if (!isWithin(checkout.path, disk.real(checkout.gitFolder))) policy.set(checkout.access, [checkout.gitFolder]);

  if (situation.mixed) policy.standIn([situation.mixed].flat(), () => true);
  if (state) policy.share(state);
  for (const path of situation.write ?? []) policy.open(path);
  for (const swap of situation.swaps) policy.swap(swap);
  if (checkout.access === 'write' && disk.kind(checkout.gitFolder) === 'folder') {
    // Both name programs that the user's own git would run.
    policy.protect([join(checkout.gitFolder, 'config')]);
    policy.protect([join(checkout.gitFolder, 'hooks')], null);
  }
  policy.allowWriting(allowed.write);

  const programs = (situation.programs ?? []).flatMap((path) => [path, installationOf(dirname(disk.real(path)), disk)]);
  const sockets = disk.list('/tmp').flatMap((name) => (DATABASE_SOCKET.test(name) ? join('/tmp', name) : []));
  // PATH may name /tmp or the checkout itself, which is no reason to show all that is there.
  const tools = [...toolchainsOf(env, disk), ...programs].filter((path) => !policy.hasRuleAt(path));
  policy.reveal([...SYSTEM_PLACES, ...sockets, ...tools, ...(situation.read ?? []), ...allowed.read]);
  return inForce(policy.rules);
}

/** Collects rules in the order given. Of two for one path the later wins, so that order matters. */
class Policy {
  readonly rules: Rule[] = [{ path: '/', access: 'read' }];
  readonly #disk: Disk;

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  /** Gives this access to those of the paths that exist. */
  set(access: Access, paths: (string | undefined)[]): void {
    for (const path of paths) {
      const kind = path && isAbsolute(path) && this.#disk.kind(path);
      if (kind) this.rules.push({ path: this.#disk.real(path), access, ...(kind === 'file' && { isFile: true }) });
    }
  }

  hasRuleAt(path: string): boolean {
    const real = this.#disk.real(path);
    return this.rules.some((rule) => rule.path === real);
  }

  /** Makes a folder writable, also under the name that it was given where that leads through a hidden symlink. */
  open(given: string): void {
    const [real, place] = [this.#disk.real(given), this.#placeOf(given)];
    this.#add('write', real);
    if (place !== real) this.rules.push({ path: place, access: 'write', source: real });
  }

  swap({ source, path }: Swap): void {
    this.rules.push({ path: this.#placeOf(path), access: 'write', source, create: null });
  }

  allowWriting(paths: string[]): void {
    for (const path of paths) this.#add('write', this.#disk.real(path), null);
  }

  /** Makes readable what would be out of sight, both under the name that it was given and where that leads. */
  reveal(paths: string[]): void {
    const present = paths.filter((path) => isAbsolute(path) && this.#disk.kind(path)).map((path) => resolve(path));
    // Outer folders first, since each may bring a symlink into sight, and nothing can be mounted on one.
    const outerFirst = (some: string[]) => some.sort((a, b) => a.length - b.length);
    for (const path of outerFirst(present.map(this.#disk.real))) {
      if (!this.#isInSight(path)) this.rules.push({ path, access: 'read' });
    }
    for (const given of outerFirst(present)) {
      const path = this.#placeOf(given);
      if (!this.#isInSight(path)) this.rules.push({ path, access: 'read', source: this.#disk.real(given) });
    }
  }

  /** Makes read-only what would be writable. It shows nothing new, wherever a symlink of an agent's may lead. */
  protect(paths: string[], placeholder?: string | null): void {
    for (const path of paths.map(this.#disk.real)) {
      if (ruleFor(this.rules, path)?.access === 'write') this.#add('read', path, placeholder);
    }
  }

  /** Makes an agent's state folder writable, but for what its CLI would later run or obey. */
  share({ folder, settings, fresh = [] }: StateFolder): void {
    const real = this.#disk.real(folder);
    this.#add('write', real, null);
    for (const [name, placeholder] of Object.entries(settings)) this.protect([join(real, name)], placeholder);
    this.protect(this.#disk.list(real).flatMap((name) => (LIKE_SETTINGS.test(name) ? join(real, name) : [])));
    for (const name of fresh) this.#add('private', this.#disk.real(join(real, name)), null);
  }

  /**
   * Replaces each folder with a private one, which shows its entries read-only and its shared ones writable. Several
   * tools may name one folder, so all read-only rules come before any writable one, which then wins.
   */
  standIn(all: MixedFolder[], isUsed: (mixed: MixedFolder) => boolean | undefined): void {
    const folders = all
      .filter(({ folder }) => isAbsolute(folder))
      .map((mixed) => ({ ...mixed, folder: this.#disk.real(mixed.folder), isUsed: isUsed(mixed) }));
    const fresh = folders.flatMap(({ folder, fresh = [] }) => fresh.map((name) => join(folder, name)));
    const isTemporary = (folder: string) =>
      this.rules.some((rule) => rule.path === folder && rule.access === 'private');
    for (const folder of new Set(folders.map((each) => each.folder).filter((each) => !isTemporary(each)))) {
      const entries = this.#disk.list(folder).map((name) => join(folder, name));
      for (const entry of entries) if (!fresh.includes(entry)) this.#add('read', entry);
    }
    for (const { folder, shared, ifPresent = [], isUsed } of folders) {
      this.#add('private', folder, isUsed ? null : undefined);
      for (const name of ifPresent) this.#add('write', join(folder, name));
      for (const name of shared) {
        this.#add('write', resolve(folder, name), isUsed ? (name.endsWith('/') ? null : '') : undefined);
      }
    }
  }

  /** Without `create`, a path that is missing gets no rule. */
  #add(access: Access, path: string, create?: string | null): void {
    if (this.#disk.kind(path)) this.rules.push({ path, access });
    else if (create !== undefined) this.rules.push({ path, access, create });
  }

  #isInSight(path: string): boolean {
    const access = ruleFor(this.rules, path)?.access;
    return access === 'read' || access === 'write';
  }

  /** Resolves a path as the program will: a symlink that is out of its sight is not followed. */
  #placeOf(path: string): string {
    return path.split('/').reduce((reached, name) => {
      const next = join(reached, name);
      return this.#isInSight(next) ? this.#disk.real(next) : next;
    }, '/');
  }
}
