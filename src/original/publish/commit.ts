import { plural } from '../../base/text.ts';
import { git, tryGit } from '../../system/git.ts';
import { addEntries } from './gitignore.ts';
import type { Project } from './project.ts';

const DEFAULT_MESSAGE = 'Prepare the project for Jules';
const FALLBACK_IDENTITY = ['-c', 'user.name=Dev Triangle', '-c', 'user.email=dev-triangle@localhost'];

/** One change that publishing makes. A dry run lists what each `does`, and runs none. */
export interface PublishStep {
  does: string;
  run(): Promise<unknown>;
}

/** The steps that put the working tree into a commit on the branch. */
export function commitSteps(project: Project, message: string | undefined, signal: AbortSignal): PublishStep[] {
  const { folder, branch, ignoreEntries = [], uncommitted } = project;
  const steps: PublishStep[] = [];
  if (!project.isCheckedOut) return steps;
  if (!project.tip) {
    steps.push({
      does: project.isRepo ? `start the branch ${branch}` : `run git init, with the branch ${branch}`,
      async run() {
        if (!project.isRepo) await git(folder, ['init', '--quiet']);
        await git(folder, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
      },
    });
  }
  if (ignoreEntries.length > 0) {
    steps.push({ does: `add to .gitignore: ${ignoreEntries.join(' ')}`, run: () => addEntries(folder, ignoreEntries) });
  }
  const { size } = new Set([...uncommitted, ...(ignoreEntries.length > 0 ? ['.gitignore'] : [])]);
  if (size > 0) {
    steps.push({ does: `commit ${plural(size, 'file')}`, run: () => commitAll(folder, message, signal) });
  }
  return steps;
}

/** This commit is the user's, so their identity, hooks and signing apply. */
async function commitAll(folder: string, message: string | undefined, signal: AbortSignal): Promise<void> {
  await git(folder, ['add', '--all'], { signal });
  if ((await tryGit(folder, ['diff', '--cached', '--quiet'])).exitCode === 0) return;
  const hasIdentity = (await tryGit(folder, ['var', 'GIT_COMMITTER_IDENT'])).exitCode === 0;
  const args = [...(hasIdentity ? [] : FALLBACK_IDENTITY), 'commit', '--quiet', '--file=-'];
  await git(folder, args, { input: message?.trim() || DEFAULT_MESSAGE, signal });
}
