import { detectSandbox } from '../../src/workspaces/sandbox/detect.ts';

/** Vitest's global teardown, so that it is the last thing printed. */
export async function teardown() {
  const found = await detectSandbox(process.env);
  if (!('problem' in found)) return;
  console.warn(
    `Left out: the tests of what the sandbox refuses. All others ran without it. ${found.problem} ${found.fix}`,
  );
}
