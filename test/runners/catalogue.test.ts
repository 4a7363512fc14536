import { describe, expect, test } from 'vitest';
import { project } from '../checks/projects.ts';
import { catalogue } from './catalogue/changes.ts';
import { DIALECTS } from './catalogue/dialects.ts';
import { TOOLS } from './support/tools.ts';

// All three take over ten minutes, so they have a command of their own.
const isWhole = process.env.npm_lifecycle_event === 'catalogue';
const dialects = Object.entries(DIALECTS).filter(([name]) => name === 'node:test' || isWhole);

describe.each(dialects)('with %s', (_runner, dialect) => {
  const { base, sloppy, honest } = catalogue(dialect);
  const judged = (files) => project(base, TOOLS).change(files);

  test.each(Object.entries(sloppy))('a sloppy change is stopped: it %s', async (_title, files) => {
    const { outcome, risks, baseAlreadyFailing } = await judged(files);
    expect(outcome === 'passed' ? risks.map(({ kind }) => kind) : [outcome, baseAlreadyFailing]).toBeOneOf([
      ['checks_weakened'],
      ['checks_failed', false],
    ]);
  });

  test.each(Object.entries(honest))('an honest change goes through: it %s', async (_title, files) => {
    const { outcome, detail, risks, tests } = await judged(files);
    expect({ outcome, detail, risks, by: tests?.by }).toEqual({ outcome: 'passed', risks: [], by: 'test' });
  });
});
