import { test } from 'vitest';
import { detectSandbox } from '../../src/workspaces/sandbox/detect.ts';

const CAN_CONFINE = 'bwrap' in (await detectSandbox(process.env));

/** A test that needs a working bubblewrap. say-left-out.ts tells the reader of a run when there is none. */
export const confinedTest = test.skipIf(!CAN_CONFINE);
