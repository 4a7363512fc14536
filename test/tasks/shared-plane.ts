import { mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { taskSetup } from '../support/tasks.ts';

/**
 * As `controlPlane`, but the tests of a file share one sandbox and one server. Each gets its own repository, agents and
 * profile. A test that looks at the whole home folder, or changes the environment, needs a sandbox of its own.
 */
export function sharedPlane() {
  let box;
  let server;
  beforeAll(async () => {
    box = createSandbox();
    server = await box.connect();
  });
  afterAll(() => box.dispose());
  return (options = {}) => {
    const root = mkdtempSync(join(box.root, 'test-'));
    const name = join(basename(root), options.name ?? 'repo');
    return { box, server, ...taskSetup({ ...box, root }, { ...options, name }) };
  };
}
