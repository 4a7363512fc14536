import { dirname } from 'node:path';
import * as z from 'zod';
import { parseJsonConfig } from '../../base/config.ts';
import { exists, isInside } from '../../base/files.ts';
import { type Env, userPath } from '../../base/home.ts';
import { locateProfile, readProfileFile } from '../../system/profile-file.ts';
import type { Runtime } from '../../system/runtime.ts';

const pathList = z.array(z.string().min(1).max(4096), 'must be a list of paths').max(100);

/** A profile's `sandbox`. */
export const sandboxSchema = z.union([
  z.boolean(),
  z.strictObject({
    write: pathList.optional().describe('More files and folders that agents and checks may write.'),
    read: pathList.optional().describe('Hidden files, folders and sockets that they may use.'),
  }),
]);

/** Loose, so that a mistake elsewhere in the profile does not stop a job that is under way. */
const profileSchema = z.looseObject({ sandbox: sandboxSchema.optional() });

export interface SandboxSetting {
  isOn: boolean;
  write: string[];
  read: string[];
  /** The file that decides. */
  profilePath: string;
}

/** Read for every run, so that a line which the user has just added holds for the next try. */
export async function readSandboxSetting(
  runtime: Pick<Runtime, 'env' | 'paths'>,
  repoPath?: string,
): Promise<SandboxSetting> {
  const profilePath = await ownProfilePath(runtime, repoPath);
  const file = await readProfileFile(profilePath);
  const isSet = file && /sandbox/i.test(file.text);
  const { sandbox = true } = isSet ? await parseJsonConfig(profileSchema, file.text, file.source) : {};
  const { write = [], read = [] } = typeof sandbox === 'object' ? sandbox : {};
  const anchored = (path: string) => userPath(path, dirname(profilePath));
  return { isOn: sandbox !== false, write: write.map(anchored), read: read.map(anchored), profilePath };
}

/** The saved profile decides in place of a shipped one, and of one in the repository, where a change could rewrite it. */
export async function ownProfilePath({ env, paths }: Pick<Runtime, 'env' | 'paths'>, repoPath?: string) {
  const named = await namedProfileFile(env);
  return named && !(repoPath && (await isInside(repoPath, named))) ? named : paths.profile;
}

/** The absolute path of the profile that the environment names, unless that is a shipped one. */
export async function namedProfileFile(env: Env): Promise<string | undefined> {
  const named = env.DEV_TRIANGLE_PROFILE?.trim();
  if (!named) return undefined;
  const { path, isShipped } = locateProfile(named);
  return !isShipped && (await exists(path)) ? path : undefined;
}
