import { realpathSync } from 'node:fs';
import { delimiter } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { watchJest } from './jest.ts';
import { watchMocha } from './mocha.ts';
import { watchNodeTest } from './node-test.ts';
import { leaveChildrenAlone, quietly, SCRATCH } from './recorder.ts';
import { layOut } from './scratch.ts';
import { watchVitest } from './vitest.ts';

const RUNNERS_WITHOUT_HOOK =
  /^(ava|tap|tape|jasmine|uvu|qunit|karma|playwright|@playwright\/test|@cucumber\/cucumber)$/;

// Every Node process of a check loads this first, through NODE_OPTIONS, whatever wrapper started it.
if (isMainThread) quietly(watchThisProcess);

function watchThisProcess(): void {
  restoreShims();
  const script = process.argv[1] ?? '';
  const entry = quietly(() => realpathSync(script)) ?? script;
  const ownPackage = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(entry.replaceAll('\\', '/'))?.[1];
  if (ownPackage === 'vitest') watchVitest(entry);
  else if (ownPackage === 'mocha') watchMocha();
  else if (RUNNERS_WITHOUT_HOOK.test(ownPackage ?? '')) leaveChildrenAlone();
  else {
    // Many programs run jest in their own process: react-scripts, craco, nx.
    if (ownPackage) watchJest();
    watchNodeTest(entry);
  }
}

/** The `node` shim has taken its folder off the PATH, and the scripts that this process starts need it again. */
function restoreShims(): void {
  const [{ bin }, { PATH }] = [layOut(SCRATCH), process.env];
  if (PATH && !PATH.split(delimiter).includes(bin)) process.env.PATH = `${bin}${delimiter}${PATH}`;
}
