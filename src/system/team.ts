import type { TaskRecord } from '../../ledger/task.ts';

/** The parts of a task that name commits. */
export type Work = Pick<
  TaskRecord,
  | 'id'
  | 'pullRequest'
  | 'repoPath'
  | 'remote'
  | 'base'
  | 'attempts'
  | 'landing'
  | 'undoes'
  | 'partialSnapshots'
  | 'unpushedTip'
>;

/** The team as this member reaches it. */
export interface Survey {
  /** The database's URL, without the role and the password. */
  address: string;
  role: string;
  isEncrypted: boolean;
  schema: number;
  records: number;
  /** Those that take work. */
  runners: { name: string; slots: number; providers: string[]; roles: { worker: string[]; verifier: string } }[];
}

/** What the core asks of a team. A runtime has one only while DEV_TRIANGLE_DATABASE_URL is set. */
export interface Team {
  /** Tells this home folder from the team's others. */
  home: string;
  survey(): Promise<Survey>;
  /** The database, without role or password. */
  address: string;
  /** The role of whoever runs this process. */
  member(): Promise<string>;
  /** The mirror that a checkout, a remote's URL, a repository's name or the mirror itself stands for, if it is any. */
  mirrorFor(place: string): Promise<string | undefined>;
  /** What the team calls the repository of a mirror. Any other path comes back as it is. */
  nameOf(repoPath: string): string;
  /** Whether some runner has a notify command. */
  hasChannel(): Promise<boolean>;
  /** The tasks whose news this process should send: a member's own, if their machine has anyone to tell. */
  untold(): Promise<TaskRecord[]>;
  /** How a task names the repository and the branch that a member has checked out. Throws `no_remote`. */
  repositoryOf(
    checkout: string,
    branch?: string,
  ): Promise<Pick<TaskRecord, 'repoPath' | 'remote' | 'branch' | 'author'>>;
  /** Throws `push_needed` unless a runner can fetch `base`. */
  requirePushed(checkout: string, branch: string | undefined, base: string): Promise<void>;
  /** The roles in the profile of a runner that takes this repository. */
  rolesFor(repoPath: string): Promise<{ worker: string[]; verifier: string } | undefined>;
  /** A provider of this name, as some runner has it. */
  providerNamed(name: string): Promise<{ name: string; kind: string } | undefined>;
  /** Why no runner can take a task that waits for one. */
  whyStranded(task: TaskRecord): Promise<string | undefined>;
  /** Saves the task's commits where every machine finds them. Call it before a record names them. */
  shareWork(work: Work, checkout?: string): Promise<void>;
  /** Brings the task's commits into this home's mirror, which is made on first use. */
  fetchWork(work: Work): Promise<void>;
  /** Whether this process is a runner's, and that runner offers all that the task needs next. */
  mayRun(task: TaskRecord): boolean;
  /** Throws once this process's runner has lost its lease. For the moment before a push. */
  requireLease(): Promise<void>;
}
