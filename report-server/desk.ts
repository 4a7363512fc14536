import { join, win32 } from 'node:path';
import { openFileArtifacts } from '../ledger/file-artifacts.ts';
import { openFileStore } from '../ledger/file-store.ts';
import { findHandoff } from '../ledger/find-handoff.ts';
import { submitReport } from '../ledger/mailbox.ts';
import { handoffStatus, type Submission } from '../ledger/report.ts';
import { isFinished } from '../ledger/result-file.ts';
import { RESULT_MARKER } from '../ledger/result-marker.ts';
import { chooseResultPath } from '../ledger/result-path.ts';
import { letterOf, ResultSlot, reportIn } from '../ledger/result-slot.ts';
import { hasCode, TriangleError } from '../src/base/errors.ts';
import { exists } from '../src/base/files.ts';
import type { Env, HomePaths } from '../src/base/home.ts';
import { isRedactionOf } from '../src/base/redact.ts';

/** Where the server hands reports in. */
export interface Desk {
  countHandoffs(): Promise<number>;
  take(submission: Submission): Promise<object>;
}

export function openDesk(paths: HomePaths, env: Env): Desk {
  const { DEV_TRIANGLE_HANDOFF: id, DEV_TRIANGLE_RESULT_PATH: resultPath, DEV_TRIANGLE_TASK: taskId } = env;
  return id ? deskOfOneRun(paths, { id, resultPath, taskId }) : sharedDesk(paths);
}

/** For an agent that we started. It only posts to the run's result file and opens no ledger, so it works inside the sandbox. */
function deskOfOneRun(paths: HomePaths, run: { id: string; resultPath?: string; taskId?: string }): Desk {
  const { id, taskId } = run;
  return {
    countHandoffs: async () => 1,
    async take({ handoff: reference, resultPath, ...report }) {
      if (reference !== id && !win32.basename(reference).startsWith(`${id}-`)) {
        throw new TriangleError('wrong_handoff', `This run reports on ${id} only. Give that id.`);
      }
      const path = await chooseResultPath(paths, run, resultPath, false);
      const slot = await ResultSlot.at({ paths, artifacts: openFileArtifacts(paths) }, path);
      const letter = letterOf(report);
      // A task's first verdict stands.
      const earlier = (taskId && (await slot.read())) || '';
      const standing = isFinished(earlier) ? await slot.open(earlier) : letter;
      if (standing === letter) await slot.post(letter);
      const status = handoffStatus(reportIn(standing).status);
      return {
        handoff: { id, status, resultPath: path },
        status,
        // A supervisor knows more secrets than we do, and may have redacted the file since.
        accepted: standing.text === letter.text || isRedactionOf(standing.text, letter.text),
        result: { ready: true, path, content: standing.text, marker: RESULT_MARKER },
      };
    },
  };
}

/** For an editor that the user has open, which may report on any handoff whose id it was given. */
function sharedDesk(paths: HomePaths): Desk {
  const store = openFileStore(paths);
  return {
    countHandoffs: () => store.count({ kinds: ['handoff'] }),
    async take(submission) {
      const { handoff: reference, resultPath, ...report } = submission;
      const found = await findHandoff(store, reference).catch(async (error) => {
        const id = hasCode(error, 'not_found') && (await teamHandoffId(paths, reference));
        return id || Promise.reject(error);
      });
      if (typeof found === 'string') return deskOfOneRun(paths, { id: found }).take(submission);
      const path = await chooseResultPath(paths, found, resultPath, false);
      return submitReport({ store, paths, artifacts: openFileArtifacts(paths) }, found, report, path);
    },
  };
}

/**
 * A team's handoff is in its database, which this server may not reach. One that was made here has its brief here, and
 * the member's next command or tool call takes its report from the mailbox.
 */
async function teamHandoffId(paths: HomePaths, reference: string): Promise<string | undefined> {
  const id = /^handoff-\w{24}(?=$|-)/.exec(win32.basename(reference))?.[0];
  if (!id || !(await exists(join(paths.home, 'team-key')))) return undefined;
  return (await openFileArtifacts(paths).list('brief')).some(({ key }) => key.startsWith(`${id}-`)) ? id : undefined;
}
