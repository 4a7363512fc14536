import type { ConfigSource } from '../base/config.ts';
import { readText } from '../base/files.ts';
import { userPath } from '../base/home.ts';
import { packagePath } from '../base/install.ts';

const MAX_PROFILE_BYTES = 2 ** 18;

export const SHIPPED_PROFILES = [
  'codex-only',
  'claude-only',
  'codex-gemini-antigravity',
  'claude-gemini-antigravity',
  'claude-openai-cloud-claude',
  'codex-cursor-cloud-codex',
  'codex-jules-antigravity',
  'claude-jules-antigravity',
];

/** The file that a user means by a profile's name or path. A shipped profile wins over a file of that name. */
export function locateProfile(nameOrPath: string): { path: string; isShipped: boolean } {
  const shipped = SHIPPED_PROFILES.find((each) => each === nameOrPath.toLowerCase());
  return shipped
    ? { path: packagePath('profiles', `${shipped}.json`), isShipped: true }
    : { path: userPath(nameOrPath), isShipped: false };
}

/** A profile's text, with what an error about it says. Undefined when there is no such file. */
export async function readProfileFile(path: string): Promise<{ text: string; source: ConfigSource } | undefined> {
  const text = await readText(path, MAX_PROFILE_BYTES);
  return text === undefined ? undefined : { text, source: { where: `The profile ${path}`, code: 'invalid_profile' } };
}
