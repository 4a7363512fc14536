import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { overseerServer } from '../../src/mcp/overseer/server.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { createSandbox } from '../support/sandbox.ts';

/** A folder with these files, and the server's tools on it, called in this process. */
export function project(files = {}, { git = false, env = {} } = {}) {
  const box = git ? sandbox(env) : createSandbox(env);
  // Only a repository has suites and tasks, so elsewhere the search for processes to end can be spared.
  if (!git) onTestFinished(() => rmSync(box.root, { recursive: true, force: true }));
  const root = git ? box.repo(files) : join(box.root, 'repo');
  mkdirSync(root, { recursive: true });
  writeFiles(root, files);
  const caller = { signal: new AbortController().signal, progress() {} };
  const call = (name, args = {}) =>
    overseerServer.tools.find((tool) => tool.name === name).call({ repo: root, ...args }, box.runtime(), caller);
  return {
    box,
    root,
    call,
    /** The error with which a call is refused, as a client sees it. */
    fail: (name, args) =>
      call(name, args).then(
        (result) => Promise.reject(new Error(`${name} should have failed: ${JSON.stringify(result)}`)),
        (error) => overseerServer.failure(error),
      ),
    modify: (...modifications) => call('update_phases', { modifications }),
    read: (file = 'PHASES.md') => readFileSync(join(root, file), 'utf8'),
    write: (more) => writeFiles(root, more),
    files: () =>
      readdirSync(root, { recursive: true })
        .filter((file) => !/^\.git\b(?!hub)/.test(file))
        .sort(),
    /** Each phase as `id|name|status`. */
    phases: async () => (await call('status')).phases.map(({ id, name, status }) => `${id}|${name}|${status}`),
  };
}

export function suites(commands) {
  const entries = Object.entries(commands).map(([name, command]) => [name, { commands: [command] }]);
  return { '.dev-triangle/verify.json': { schemaVersion: 1, suites: Object.fromEntries(entries) } };
}

/** A plan in the format of Overseer MCP 1.0: padded ids, its own status words, and files by number. */
export const LEGACY_PLAN = {
  'PHASES.md': `# Project Phases: Corner Bakery

We open in May.

## Metadata

- **Created**: 2025-03-01T06:00:00.000Z
- **Updated**: 2025-03-02T06:00:00.000Z
- **Total Phases**: 3

## Phases

### 01. dough

**Status**: locked
**Description**: Mixing
**Started**: 2025-03-01T07:00:00.000Z
**Completed**: 2025-03-02T06:00:00.000Z

**Done Criteria**:

- [ ] It rises

### 02. oven

**Status**: in_progress
**Description**: Baking
**Started**: 2025-03-02T06:00:00.000Z

A note from the baker.

**Deliverables**:

- src/oven.ts
- Works with Node.js

**Done Criteria**:

- [ ] The tests of src/oven.ts are green

### 03. shop

**Status**: pending
**Description**: Selling

---

*Kept by a program.*`,
  'PHASE-01.md': legacyFile('01', 'dough', 'in_progress', '## Done Criteria\n\n- [x] It rises'),
  'PHASE-02.md': legacyFile(
    '02',
    'oven',
    'pending',
    '## Deliverables\n\n- [ ] src/oven.ts\n- [ ] Works with Node.js\n\n## Done Criteria\n\n- [ ] The tests of src/oven.ts are green',
  ),
};

function legacyFile(id, name, status, lists) {
  const progress = ['Phase started', 'Deliverables completed', 'Done criteria met', 'Phase completed'];
  return `# Phase ${id}: ${name}\n\n**Project**: Corner Bakery\n**Phase ID**: ${id}\n**Status**: ${status}\n\n---\n
## Description\n\nAbout the ${name}\n\n${lists}\n\n## Progress\n\n${progress.map((text) => `- [ ] ${text}\n`).join('')}`;
}
