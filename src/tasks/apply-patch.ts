import { decodeText } from '../base/encoding.ts';
import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import { git, tryGit } from '../system/git.ts';
import { buildTree } from '../system/snapshot.ts';

export const MAX_PATCH_BYTES = 32 * 2 ** 20;

/** The tree that `patch` makes of `base`. Nothing is checked out. */
export function applyPatch(repoPath: string, base: string, patch: Buffer): Promise<string> {
  return buildTree(repoPath, async (env) => {
    await git(repoPath, ['read-tree', base], { env });
    let problem: string | undefined;
    for (const input of readings(patch)) {
      if (input.length < 100 && input.toString().trim() === '') return;
      const { exitCode, stderr } = await tryGit(repoPath, ['apply', '--cached', '--whitespace=nowarn'], { env, input });
      if (exitCode === 0) return;
      problem ??= clip(oneLine(stderr), 500);
    }
    throw new TriangleError(
      'patch_does_not_apply',
      `The patch does not apply to ${base.slice(0, 12)} (${problem}). Give the commit that it was made from as base.`,
    );
  });
}

/** git's own header lines never end in CR, so there it shows that the whole file was converted, as PowerShell does. */
function* readings(patch: Buffer): Generator<Buffer | string> {
  const start = decodeText(patch.subarray(0, 4096));
  const isConverted = /^(diff --git|@@ -\d+(,\d+)? \+\d+(,\d+)? @@$|\+\+\+ ).*\r$/m.test(start);
  if (!isConverted && (patch[0] ?? 0) < 0x80) yield patch;
  const text = decodeText(patch).replace(/(?<=[^\n])$/, '\n');
  yield text.replaceAll('\r\n', '\n');
  yield text;
}
