import { createHmac } from 'node:crypto';
import { basename, isAbsolute, join, normalize, relative, sep } from 'node:path';
import * as z from 'zod';
import { launchSettingsSchema, providerSchema } from '../../ledger/common.ts';
import { handoffSchema } from '../../ledger/handoff.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import type { HomePaths } from '../base/home.ts';
import { tryParseJson } from '../base/json.ts';
import { isRecord } from '../base/validate.ts';
import type { OwnRunner } from './offers.ts';
import { mirrorOf, repositoryName } from './repositories.ts';

// Every member can write any record, so nothing in one may choose a program, a variable or a folder on this machine.
// A record passes through here on its way to the database and back, and the rest of the program need not know.

/** Stands for the reader's home folder. No path in a repository can start like this. */
const HOME = 'dev-triangle://';
const PATHS = new Set(['repoPath', 'path', 'resultPath', 'folder', 'logPath', 'keptIn']);
/** These become arguments of git or of an agent, which would take a leading dash for an option. */
const ARGUMENTS = new Set(['id', 'branch', 'base', 'commit', 'tree', 'parent', 'top', 'head', 'shows', 'unpushedTip']);
const PROVIDERS = new Set(['worker', 'verifier', 'provider']);
const SETTINGS = new Set(['launchSettings', 'supervision']);

/** How a plain handoff was asked to run, on the machine of whoever asked. */
const sealedSchema = z.object({
  id: z.string(),
  ...handoffSchema.pick({ launch: true, path: true }).shape,
  settings: launchSettingsSchema,
});

const plainHandoffSchema = handoffSchema
  .pick({ id: true, kind: true, repoPath: true, taskId: true })
  .refine(({ taskId }) => !taskId);

export type View = ReturnType<typeof viewFrom>;

/** Turns records as the team shares them into records for this home folder, and back. `key` is that folder's secret. */
export function viewFrom(paths: HomePaths, key: string, runner?: OwnRunner) {
  const signatureOf = (text: string) => createHmac('sha256', key).update(text).digest('hex');
  /** Shows that a plain handoff, and the folder that it would run in, were asked for from this home folder. */
  const markOf = ({ id, repoPath }: { id: string; repoPath?: unknown }) => signatureOf(JSON.stringify([id, repoPath]));

  function sharedPath(path: string): string {
    const way = isAbsolute(path) && relative(paths.home, path);
    return way && !way.startsWith('..') && !isAbsolute(way) ? HOME + way.replaceAll(sep, '/') : path;
  }

  function localPath(path: string): string {
    const parts = path.slice(HOME.length).split(/[/\\]/);
    return path.startsWith(HOME) && !parts.includes('..') ? join(paths.home, ...parts) : path;
  }

  /** A task and its handoffs keep only the names of providers, and no settings. `own` is what fills them in again. */
  function rewriter(path: (path: string) => string, own?: OwnRunner) {
    return (name: string, value: unknown): unknown => {
      if (typeof value === 'string' && ARGUMENTS.has(name)) return value.replace(/^-/, '_');
      if (typeof value === 'string') return PATHS.has(name) ? path(value) : value;
      if (SETTINGS.has(name) && isRecord(value))
        return { ...value, environment: {}, keys: own?.keys ?? [], fingerprints: undefined };
      const provider = PROVIDERS.has(name) && providerSchema.safeParse(value).data;
      if (!provider) return value;
      const config = own?.configs.find((each) => each.name.toLowerCase() === provider.name.toLowerCase());
      return config ?? { name: provider.name, kind: provider.kind, env: [] };
    };
  }

  /** What is sealed counts only on the machine that sealed it. Anywhere else, the handoff has nothing to launch. */
  function unsealed({ id, seal, supervision }: LedgerRecord) {
    const [signature, text = ''] = z.array(z.string()).safeParse(seal).data ?? [];
    const sealed = signature === signatureOf(text) && sealedSchema.safeParse(tryParseJson(text)).data;
    if (!sealed || sealed.id !== id) return { launch: undefined, seal: undefined };
    const { launch, path, settings } = sealed;
    // A cancel leaves only the tidying up, which waits for no key.
    const own = supervision?.lane ? { environment: settings.environment } : settings;
    return { launch, path, seal: undefined, supervision: supervision && { ...supervision, ...own } };
  }

  return {
    sharedPath,
    localPath,

    /** For a file that people read, or open as a ledger of their own. */
    toCopy: <Fields extends object>(fields: Fields) => rewritten(fields, rewriter(localPath)),

    /** `current` is the record that `fields` are to be laid over. */
    toShared<Fields extends object>(fields: Fields, current?: LedgerRecord): Fields {
      const shared = rewritten(fields, rewriter(sharedPath));
      const created = !current && plainHandoffSchema.safeParse(fields).data;
      if (created) return { ...shared, makersMark: markOf(created) };
      if (current?.kind !== 'handoff' || current.taskId || !('launch' in fields && 'supervision' in fields))
        return shared;
      const settings = launchSettingsSchema.parse(fields.supervision);
      const text = JSON.stringify({ id: current.id, launch: fields.launch, path: current.path, settings });
      return { ...shared, seal: [signatureOf(text), text] };
    },

    toLocal<R extends LedgerRecord>(record: R): R {
      const local = rewritten(record, rewriter(localPath, runner));
      if (local.kind === 'task' && (local.remote || runner))
        return { ...local, repoPath: mirrorOf(paths, repositoryName(local.remote ?? '') ?? 'unknown') };
      if (local.kind !== 'handoff') return local;
      const path = local.path && join(paths.handoffs, basename(local.path));
      if (!local.taskId) {
        const madeElsewhere = local.makersMark !== markOf(local) || undefined;
        return { ...local, path, ...unsealed(local), makersMark: undefined, madeElsewhere };
      }
      const repoPath = normalize(local.repoPath ?? '').startsWith(paths.mirrors + sep) ? local.repoPath : undefined;
      // Its task's supervisor runs it. One that asked for its own would have any machine start its unsealed `launch`.
      return { ...local, path, repoPath, supervision: undefined };
    },
  };
}

/** A copy in which `rewrite` has seen every field, at any depth. In a patch, a field that is undefined stays so. */
function rewritten<T extends object>(value: T, rewrite: (name: string, value: unknown) => unknown): T {
  return { ...value, ...JSON.parse(JSON.stringify(value, rewrite)) };
}
