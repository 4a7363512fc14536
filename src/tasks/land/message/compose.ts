import type { TaskRecord } from '../../../../ledger/task.ts';
import { redact } from '../../../base/redact.ts';
import { oneLine } from '../../../base/text.ts';
import { showCommit } from '../../../system/git-queries.ts';
import { diffTrees } from '../../../system/tree-diff.ts';
import { asBody, withoutClaims, withoutQuotes, wordsOf } from './agent-text.ts';
import { habitOf } from './habit.ts';
import { proposalOf } from './proposal.ts';
import { fitSubject, type Habit, leadOf, partsOf } from './subject.ts';

const LISTED_FILES = 20;

/** A commit to be. `tip` is the branch's, and `parent` is the commit that it goes on. */
export interface Place {
  tip: string;
  parent: string;
  tree: string;
}

/** The messages that the commit may have, the best first. A later one serves if a hook refuses the one before. */
export async function composeMessages(task: TaskRecord, { tip, parent, tree }: Place): Promise<string[]> {
  if (task.undoes) return revertMessages(task, task.undoes.commit);
  if (task.commitMessage) return [task.commitMessage.trim()];
  const [habit, files] = await Promise.all([habitOf(task.repoPath, tip), diffTrees(task.repoPath, parent, tree)]);
  const paths = files.map(({ path }) => path);
  const body = publishable(proposalOf(task)?.body ?? '', task) || listOf(files);
  const subjects = [task.commitSubject ?? [], subjectOf(task, habit, paths)].flat();
  return [...new Set(subjects)].map((subject) => redact(`${subject}\n\n${asBody(body)}`).trim());
}

/** In git's own words, by which tools tell a revert. The second is for a hook that wants a type all the same. */
async function revertMessages({ repoPath, commitMessage }: TaskRecord, commit: string): Promise<string[]> {
  const subject = await showCommit(repoPath, commit, '%s');
  const starts = commitMessage ? [commitMessage.trim()] : [`Revert "${subject}"`, `revert: ${partsOf(subject).words}`];
  return starts.map((start) => `${start}\n\nThis reverts commit ${commit}.`);
}

/** Claims are taken out twice, since `withoutQuotes` joins lines, and so the halves of one that was wrapped. */
function publishable(text: string, task: TaskRecord): string {
  return withoutClaims(withoutQuotes(withoutClaims(text), task)).trim();
}

function subjectOf(task: TaskRecord, habit: Habit, paths: string[]): string {
  const firstLine = withoutClaims(task.goal).split('\n').map(oneLine).find(Boolean) ?? 'Apply a change';
  const offered = oneLine(withoutClaims(proposalOf(task)?.subject ?? ''));
  const isCopied = wordsOf(task.goal)
    .join(' ')
    .includes(wordsOf(partsOf(offered).words).join(' '));
  // The goal's first clause is public, since it is the subject where no other is offered.
  const privateRest = task.goal.replace(leadOf(firstLine), '');
  const proposed = publishable(isCopied ? leadOf(offered) : offered, { ...task, goal: privateRest });
  if (proposed) return fitSubject(proposed, habit, { paths, isProposed: true });
  const asked = task.commitSubject ?? (firstLine.startsWith('Revert "') ? firstLine : leadOf(firstLine));
  return fitSubject(asked, habit, { paths, isProposed: task.origin === 'ref' });
}

/** What changed, where nobody has put it into words. An agent chose these names, so they are its text too. */
function listOf(files: Awaited<ReturnType<typeof diffTrees>>): string {
  const lines = files.slice(0, LISTED_FILES).map(({ path, before, after }) => {
    if (before && after) return `- Change ${oneLine(path)}`;
    return `- ${after ? 'Add' : 'Delete'} ${oneLine(path)}`;
  });
  const more = files.length - lines.length;
  return withoutClaims([...lines, ...(more > 0 ? [`- And ${more} more`] : [])].join('\n'));
}
