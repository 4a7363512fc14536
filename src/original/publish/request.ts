export type Visibility = 'private' | 'public' | 'internal';

export interface PublishRequest {
  repoPath: string;
  publish: boolean;
  confirmPublish: boolean;
  repoName?: string;
  githubOwner?: string;
  visibility: Visibility;
  confirmPublic: boolean;
  remoteName: string;
  branch?: string;
  createRemote: boolean;
  /** Default: true. It means nothing without `publish`. */
  push?: boolean;
  commitChanges: boolean;
  commitMessage?: string;
  checkJulesSource: boolean;
}
