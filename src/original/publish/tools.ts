import * as z from 'zod';
import { defineTool, type Tool } from '../../base/tool.ts';
import { name, prose } from '../../base/validate.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import type { Runtime } from '../../system/runtime.ts';

const off = z.boolean().default(false);

const prepareJulesRepo = defineTool({
  name: 'prepare_jules_repo',
  description: 'Scan a folder for secrets and put it on GitHub for Jules. A dry run unless the user agrees to publish.',
  effect: 'adds',
  openWorld: true,
  input: {
    repoPath: name(),
    publish: off,
    confirmPublish: off,
    repoName: name(200)
      .refine((text) => !text.includes('/'), 'must not hold the owner: use githubOwner')
      .optional(),
    githubOwner: name(100)
      .refine((text) => /^\w[\w-]*$/.test(text), 'must be a GitHub user or organisation')
      .optional(),
    visibility: z.enum(['private', 'public', 'internal']).default('private'),
    confirmPublic: off,
    remoteName: name(100).default('origin'),
    branch: name(255).optional(),
    createRemote: z.boolean().default(true),
    push: z.boolean().optional(),
    commitChanges: off,
    commitMessage: prose(10_000).optional(),
    checkJulesSource: off,
  },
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

export const publishTools: Tool<Runtime>[] = [prepareJulesRepo];
