import { installPinned } from '../support/pinned-install.mjs';

installPinned(import.meta.dirname, 'jest, mocha, vitest, pnpm and yarn in test/runners');
