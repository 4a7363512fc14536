import { configDefaults, defineConfig } from 'vitest/config';

// Timeouts only end a hung test. Speed is measured in bench/.
const shared = { testTimeout: 120_000, hookTimeout: 120_000, isolate: false };
const separate = ['agents', 'runners', 'ui', 'team', 'install'];

export default defineConfig({
  test: {
    // Most tests wait on child processes, so more workers than cores still pays.
    maxWorkers: 3,
    globalSetup: 'test/support/say-left-out.ts',
    projects: [
      {
        test: {
          ...shared,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: [...configDefaults.exclude, ...separate.map((name) => `test/${name}/**`)],
        },
      },
      ...separate.map((name) => ({
        test: {
          ...shared,
          testTimeout: 300_000,
          name,
          include: [`test/${name}/**/*.test.ts`],
          exclude: [...configDefaults.exclude],
          globalSetup: name === 'team' ? 'test/team/support/shared-server.ts' : [],
        },
      })),
    ],
  },
});
