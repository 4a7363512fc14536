import { type Artifacts, chunksOf, patchOf } from '../../ledger/artifacts.ts';
import type { SecretPlace } from '../../ledger/attempt.ts';
import type { LaunchSettings } from '../../ledger/common.ts';
import type { Env } from '../base/home.ts';
import { LineSplitter } from '../base/lines.ts';
import { registerSecrets, registerVariables } from '../base/redact.ts';
import { isCredential } from '../base/secret-values.ts';
import { sha256 } from '../base/text.ts';
import { fingerprintsOf } from '../scheduler/queue.ts';
import { findValues } from '../system/secret-rules.ts';

const MAX_PLACES = 200;
const MAX_LINE_BYTES = 16 * 2 ** 20;
/** A value stands between quotes or spaces, or inside a setting or an address. */
const WORDS = [/[^\s"'`]{8,}/g, /[\w+/.-]{8,}={0,2}(?![\w+/.-])/g];

/**
 * Where a patch holds secrets that have no telling shape. Whoever shows it later may never have seen the variable or
 * the file that they came from. The places tell that process what to redact, and give nothing away in the ledger.
 */
export async function locateSecrets(
  artifacts: Artifacts,
  taskId: string,
  env: Env,
  settings?: LaunchSettings,
): Promise<SecretPlace[] | undefined> {
  const lacking = learnKeys(env, settings);
  const secrets = new Set<string>();
  let path = '';
  const line = (text: string) => {
    path = /^(?:--- "?a|\+\+\+ "?b)\/(.*?)["\t]*$/.exec(text)?.[1] ?? path;
    const content = text.slice(1);
    const found = [...findValues(path, content).map((match) => match.text), ...byFingerprint(content, lacking)];
    for (const secret of found) if (secrets.size < MAX_PLACES) secrets.add(secret);
  };
  const lines = new LineSplitter(MAX_LINE_BYTES, { line, overlong: (head, tail) => line(`${head} ${tail}`) });
  for await (const chunk of chunksOf(artifacts, patchOf(taskId))) lines.push(chunk);
  lines.flush();
  if (secrets.size === 0) return undefined;

  const patch = (await artifacts.read(patchOf(taskId))) ?? Buffer.alloc(0);
  return [...secrets]
    .map((secret) => ({ offset: patch.indexOf(secret), bytes: Buffer.byteLength(secret), check: checkOf(secret) }))
    .filter(({ offset }) => offset !== -1);
}

/** Registers the job's keys that `env` has, and returns the fingerprints of the others. A cancel may come from any shell. */
function learnKeys(env: Env, settings: LaunchSettings | undefined): [name: string, fingerprint: string][] {
  const keys = settings?.keys ?? [];
  registerVariables(keys.map((name) => [name, env[name]]));
  const here = fingerprintsOf(keys, env);
  return Object.entries(settings?.fingerprints ?? {}).filter(([name, fingerprint]) => here[name] !== fingerprint);
}

/** One word in 65,536 matches by chance, and is then hidden for nothing. */
function byFingerprint(line: string, keys: [name: string, fingerprint: string][]): string[] {
  return keys.flatMap(([name, fingerprint]) =>
    WORDS.flatMap((pattern) => line.match(pattern) ?? []).filter(
      (word) => fingerprintsOf([name], { [name]: word })[name] === fingerprint && isCredential(name, word),
    ),
  );
}

/** From here on, this process redacts the secrets that `locateSecrets` found. */
export async function recallSecrets(artifacts: Artifacts, taskId: string, places: readonly SecretPlace[] = []) {
  for (const { offset, bytes, check } of places) {
    const read = await artifacts.read(patchOf(taskId), { offset, length: bytes });
    if (read && checkOf(read.toString()) === check) registerSecrets([read.toString()]);
  }
}

/** The same, from a patch that was made again. */
export function recallSecretsOf(patch: Buffer, places: readonly SecretPlace[]): void {
  for (const { offset, bytes, check } of places) {
    const found = patch.toString('utf8', offset, offset + bytes);
    if (checkOf(found) === check) registerSecrets([found]);
  }
}

/** From here on, this process redacts such secrets in a whole file, whose other lines no patch has had. */
export function learnSecretsIn(names: string[], content: string, env: Env, settings?: LaunchSettings): void {
  // So many words would now and then match a fingerprint by chance, and a key has a digit.
  const keys = byFingerprint(content, learnKeys(env, settings)).filter((word) => /\d/.test(word));
  registerSecrets([...keys, ...names.flatMap((name) => findValues(name, content).map(({ text }) => text))]);
}

/** Enough of a hash to tell that the next round has replaced the patch, and too little to give the secret away. */
function checkOf(secret: string): string {
  return sha256(secret).slice(0, 4);
}
