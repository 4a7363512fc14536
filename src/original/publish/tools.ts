import { defineTool } from '../../base/tool.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import type { Runtime } from '../../system/runtime.ts';
import { publishInput } from './request.ts';

export const prepareJulesRepo = defineTool({
  name: 'prepare_jules_repo',
  description: 'Scan a folder for secrets and put it on GitHub for Jules. A dry run unless the user agrees to publish.',
  effect: 'adds',
  openWorld: true,
  input: publishInput,
  returns:
    'status (DRY_RUN, BLOCKED, READY_FOR_JULES, PUBLISHED_WITHOUT_GITHUB_SOURCE), reason?, repoPath, publish, ' +
    'git {isRepo, branch, commit, remoteName, remoteUrl, dirty, pushed}, github {source, repoCreated, visibility?}, ' +
    'jules {source, normalizedSource, visible?}, safety {scannedFiles, truncated, findingCount, ' +
    'blockingFindings [{path, type, line?, commit?}], warnings [{path, type}]}, actions',
  async run(args, runtime: Runtime, caller) {
    if (args.publish) refuseInsideWorker(runtime.env);
    const { prepareRepo } = await import('./prepare.ts');
    return prepareRepo(args, runtime, caller);
  },
});
