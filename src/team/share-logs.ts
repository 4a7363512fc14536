import { readdir } from 'node:fs/promises';
import { logOf } from '../../ledger/artifacts.ts';
import { ifExists } from '../base/files.ts';
import { jobFolder } from '../base/home.ts';
import type { Claim, Driver } from '../scheduler/supervise.ts';
import type { TeamRuntime } from './join.ts';

const SHARE_LOGS_MS = 500;

/** `driver`, with the job's logs sent to the team as they grow. */
export function sharingLogs(runtime: TeamRuntime, jobId: string, driver: Driver): Driver {
  const shareLogs = logSharer(runtime, jobId);
  /** Whoever reads a status finds the logs that led to it. */
  const sharing = (claim: Claim): Claim => ({
    ...claim,
    update: (...args) => shareLogs().then(() => claim.update(...args)),
  });
  return {
    ...driver,
    async work(claim) {
      const timer = setInterval(shareLogs, SHARE_LOGS_MS);
      await driver.work(sharing(claim)).finally(() => clearInterval(timer));
    },
    tidy: (claim) => driver.tidy(claim).finally(shareLogs),
  };
}

/** Logs are redacted as they are written. A failure to send them is no reason to stop the work. */
function logSharer({ artifacts, paths }: TeamRuntime, jobId: string): () => Promise<void> {
  const shareAll = async () => {
    const names = (await ifExists(readdir(jobFolder(paths.logs, jobId)))) ?? [];
    for (const name of names.filter((each) => each.endsWith('.log'))) await artifacts.share(logOf(jobId, name));
  };
  let last = Promise.resolve();
  return () => {
    last = last.then(shareAll).catch(() => {});
    return last;
  };
}
