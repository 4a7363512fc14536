import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import type { Confinement } from '../../../ledger/common.ts';
import { packagePath } from '../../base/install.ts';
import { readStored } from '../../base/json.ts';
import { redact } from '../../base/redact.ts';
import { printable } from '../../base/text.ts';
import type { Program } from '../../system/detached.ts';
import { gitLinkOf } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { runSpooled, type SpooledRunOptions, type SpooledRunResult } from '../../system/spooled-run.ts';
import { redirections } from '../environment.ts';
import { removeFolder } from '../remove.ts';
import { commonFolderOf } from '../source.ts';
import { borrowedFolders, stateOf } from '../workspace.ts';
import { type InnerSandbox, wrap } from './bubblewrap.ts';
import { checkoutNotice, checkoutState, checkoutStateSchema } from './checkout-watch.ts';
import { Complaints } from './complaints.ts';
import { detectSandbox, findTrusted } from './detect.ts';
import { disk } from './disk.ts';
import { KEYRING_BUS, sessionBusOf, withKeyring } from './keyring.ts';
import { type Needs, policyFor, type Swap } from './policy.ts';
import { explainRefusals } from './refusals.ts';
import { isWithin, ruleSchema } from './rules.ts';
import { readSandboxSetting } from './setting.ts';

const OWN_SANDBOX_ONLY =
  "On this machine the agent's own sandbox cannot start inside ours, so it ran in its own alone, which may let it " +
  'read what ours hides.';
const NO_BUS_FILTER =
  'The agent ran without our sandbox, from inside which it could not reach its sign-in in your keyring. ' +
  'Install xdg-dbus-proxy, and it gets both.';

export interface AgentNeeds extends Needs {
  /** Set when it starts a sandbox of its own, which then has to work inside ours. */
  inner?: InnerSandbox;
  /** Its sign-in may be in the desktop's keyring. */
  keyring?: boolean;
  /** What its commands printed and it did not pass on. The first line of its stdout tells which session is meant. */
  unprintedOutput?(firstLine: string): Promise<string[]>;
}

/** What one run may touch. */
export interface Reach extends AgentNeeds {
  /** The user's checkout. */
  repoPath: string;
  /** Where the program works: a workspace, or the checkout itself for a handoff that was sent there. */
  folder: string;
  /** An agent may look at the user's checkout. A check may not, or it could pass on the user's files. */
  isAgent?: boolean;
  /** Takes the place of the folder of all reports, so that an agent can leave only its own. */
  inbox?: Swap;
  /** Set for a launcher that opens the user's own editor. */
  isUsersOwn?: boolean;
}

/** How a run was started, kept in its spool for a supervisor that adopts it. */
const startSchema = z.object({
  rules: z.array(ruleSchema).optional(),
  profilePath: z.string().optional(),
  notice: z.string().optional(),
  checkout: checkoutStateSchema.optional(),
});
type Start = z.infer<typeof startSchema>;

/** `runSpooled` inside the sandbox, where there is one. */
export async function runConfined(
  runtime: Runtime,
  reach: Reach,
  options: SpooledRunOptions,
): Promise<SpooledRunResult & { confinement: Confinement }> {
  const startPath = join(options.folder, 'confinement');
  // A workspace's temporary files last from its setup to its checks, and go when it does.
  const ownScratch = join(options.folder, 'sandbox');
  const scratch = reach.folder === reach.repoPath ? ownScratch : join(stateOf({ folder: reach.folder }), 'sandbox');
  const complaints = new Complaints(reach.folder);
  let firstLine: string | undefined;
  const result = await runSpooled({
    ...options,
    async program() {
      const asked = await options.program();
      const { env, reads } = await redirections({ repoPath: reach.repoPath, folder: reach.folder }, asked.env);
      const redirected = { ...asked, env: { ...asked.env, ...env } };
      const read = [...(reach.read ?? []), ...reads];
      const { program, start } = await confine(runtime, { ...reach, read }, redirected, scratch);
      await writeFile(startPath, JSON.stringify(start));
      return program;
    },
    onLine(stream, line) {
      if (stream === 'stdout') firstLine ??= line;
      complaints.hear(line);
      options.onLine?.(stream, line);
    },
  }).finally(() => removeFolder(ownScratch));

  const start = await readStored(startPath, startSchema);
  const { rules, profilePath = runtime.paths.profile, notice, checkout } = start ?? {};
  if (rules && firstLine && reach.unprintedOutput) {
    // It can only add a warning, so a failure to read it must not cost the run.
    for (const line of await reach.unprintedOutput(firstLine).catch(() => [])) complaints.hear(line);
  }
  // A check that passed got by without whatever it was refused. An agent's exit code does not show that.
  const matters = reach.isAgent || result.exitCode !== 0;
  const places = { ...placesOf(runtime), profilePath };
  const refusals = rules && matters ? explainRefusals(complaints.list(), rules, places, disk) : [];
  const notices = [...refusals, notice, checkout && (await checkoutNotice(reach.repoPath, checkout))];
  const said = notices.flatMap((text) => (text ? redact(printable(text)) : []));
  return { ...result, confinement: { sandboxed: rules !== undefined, ...(said.length > 0 && { notices: said }) } };
}

async function confine<P extends Program>(
  runtime: Runtime,
  reach: Reach,
  program: P,
  scratch: string,
): Promise<{ program: P; start: Start }> {
  const { env } = runtime;
  const { repoPath, folder, inner } = reach;
  const isInCheckout = folder === repoPath;
  const unconfined = async (notice?: string) => ({
    program,
    start: { notice, checkout: isInCheckout ? undefined : await checkoutState(repoPath) },
  });

  const { isOn, profilePath, ...allowed } = await readSandboxSetting(runtime, repoPath);
  if (!isOn || reach.isUsersOwn) return unconfined();
  const found = await detectSandbox(env, { repoPath, inner });
  if (!('bwrap' in found)) {
    const isOnlyNesting = inner && 'bwrap' in (await detectSandbox(env, { repoPath }));
    return unconfined(isOnlyNesting ? OWN_SANDBOX_ONLY : undefined);
  }
  const bus = reach.keyring && sessionBusOf(env);
  const proxy = bus && findTrusted('xdg-dbus-proxy', env, repoPath);
  if (bus && !proxy) return unconfined(NO_BUS_FILTER);
  const filter = bus && proxy ? { bus, proxy, folder: join(scratch, 'keyring') } : undefined;

  // The report server needs our package. Where that is the checkout, which a check must not see, `dist` is enough.
  const ownPackage = disk.real(packagePath()) === repoPath ? packagePath('dist') : packagePath();
  const rules = policyFor(
    {
      ...reach,
      ...placesOf(runtime),
      env,
      allowed,
      checkout: {
        path: repoPath,
        gitFolder: await gitFolderBehind(repoPath),
        access: isInCheckout ? 'write' : reach.isAgent ? 'read' : 'hidden',
      },
      write: [folder, ...(reach.write ?? [])],
      read: [ownPackage, ...(await borrowedFolders(folder)), ...(reach.read ?? [])],
      // A program's installation is shown with it. A check's command is left out, since the repository chooses that.
      programs: [process.execPath, ...(reach.isAgent ? [program.command] : []), ...(reach.programs ?? [])],
      swaps: [reach.inbox ?? [], filter ? { source: filter.folder, path: KEYRING_BUS } : []].flat(),
    },
    disk,
  );
  const wrapped = wrap(found.bwrap, program, rules, scratch);
  return { program: filter ? withKeyring(wrapped, filter) : wrapped, start: { rules, profilePath } };
}

/** A linked worktree or a submodule has its repository elsewhere. A handoff may be sent to a folder with none. */
async function gitFolderBehind(repoPath: string): Promise<string> {
  const linked = (await gitLinkOf(repoPath)) && (await commonFolderOf(repoPath).catch(() => undefined));
  // An earlier handoff could rewrite the link, so it opens nothing but a repository.
  return linked && disk.kind(join(linked, 'objects')) ? linked : join(repoPath, '.git');
}

function placesOf({ env, paths }: Runtime) {
  // Any of our folders may be a symlink to another disk. The profile may be one into the user's own files.
  const isMoved = (path: string) => path !== paths.profile && !isWithin(disk.real(paths.home), disk.real(path));
  return { home: disk.real(env.HOME || homedir()), ours: [paths.home, ...Object.values(paths).filter(isMoved)] };
}
