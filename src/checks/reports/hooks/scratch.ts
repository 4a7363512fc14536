import { join } from 'node:path';

/** Where a command's hooks and what they write lie, given the folder that holds them all. */
export function layOut(scratch: string) {
  return {
    // Coverage leaves out what lies in node_modules. Elsewhere our lines would count against a project's threshold.
    preload: join(scratch, 'node_modules', 'preload.cjs'),
    shim: join(scratch, 'node_modules', 'shim.cjs'),
    vitestReporter: join(scratch, 'vitest-reporter.mjs'),
    /** The files to narrow a run to, as a JSON array. It is a file because some wrappers drop variables. */
    only: join(scratch, 'only.json'),
    bin: join(scratch, 'bin'),
    python: join(scratch, 'python'),
    events: join(scratch, 'events'),
    pytestReport: join(scratch, 'pytest.xml'),
  };
}

/** What each variable gains so that a runner finds its hook. */
export function additions(scratch: string) {
  const { preload, bin, python, pytestReport } = layOut(scratch);
  return {
    NODE_OPTIONS: `--require ${JSON.stringify(preload)}`,
    PATH: bin,
    PYTHONPATH: python,
    // For a pytest that misses our plugin because its script sets PYTHONPATH anew. The plugin withdraws this.
    PYTEST_ADDOPTS: JSON.stringify(`--junitxml=${pytestReport}`),
  };
}

export const isPathList = (variable: string) => variable.endsWith('PATH');
