import type { Runtime } from '../../system/runtime.ts';
import type { JobIndex } from './job-index.ts';
import type { CloudSessions } from './sessions.ts';

/** What a dashboard keeps for as long as it runs. */
export interface Context {
  runtime: Runtime;
  /** The repository that it was started in. */
  ownRepository: string | undefined;
  sessions: CloudSessions;
  index: JobIndex;
}
