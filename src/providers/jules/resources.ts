import * as z from 'zod';

// The service leaves out every empty field and adds new ones, so all are optional and unknown ones are kept.
const text = z.string().optional();
const branch = z.looseObject({ displayName: text });

export const sourceSchema = z.looseObject({
  name: z.string(),
  githubRepo: z
    .looseObject({ owner: text, repo: text, defaultBranch: branch.optional(), branches: z.array(branch).optional() })
    .optional(),
});
export type Source = z.infer<typeof sourceSchema>;

const artifactSchema = z.looseObject({
  changeSet: z
    .looseObject({
      source: text,
      gitPatch: z.looseObject({ unidiffPatch: text, baseCommitId: text, suggestedCommitMessage: text }).optional(),
    })
    .optional(),
  media: z.looseObject({ data: text }).optional(),
});
type Artifact = z.infer<typeof artifactSchema>;

export const sessionSchema = z
  .looseObject({
    name: text,
    id: text,
    title: text,
    prompt: text,
    state: text,
    url: text,
    createTime: text,
    archived: z.boolean().optional(),
    sourceContext: z.looseObject({ source: text }).optional(),
    outputs: z.array(artifactSchema).optional(),
  })
  .transform((session) => ({ ...session, id: session.name?.replace(/^sessions\//, '') ?? session.id ?? '' }))
  .refine(({ id }) => id !== '', 'a session has no name');
export type Session = z.infer<typeof sessionSchema>;

const planSchema = z.looseObject({ steps: z.array(z.looseObject({ title: text, description: text })).optional() });

export const activitySchema = z.looseObject({
  name: text,
  id: text,
  createTime: text,
  originator: text,
  artifacts: z.array(artifactSchema).optional(),
  planGenerated: z.looseObject({ plan: planSchema.optional() }).optional(),
  planApproved: z.looseObject({}).optional(),
  userMessaged: z.looseObject({ userMessage: text }).optional(),
  agentMessaged: z.looseObject({ agentMessage: text }).optional(),
  progressUpdated: z.looseObject({ title: text, description: text }).optional(),
  sessionCompleted: z.looseObject({}).optional(),
  sessionFailed: z.looseObject({ reason: text }).optional(),
});
export type Activity = z.infer<typeof activitySchema>;

export const errorSchema = z.object({
  error: z.object({
    message: text,
    status: text,
    details: z
      .array(z.object({ fieldViolations: z.array(z.object({ field: text, description: text })).optional() }))
      .optional(),
  }),
});

export interface Patch {
  /** The name of the activity that carried it. A patch from the session's outputs may have none. */
  activity?: string;
  createTime?: string;
  source?: string;
  baseCommitId?: string;
  suggestedCommitMessage?: string;
  unidiffPatch: string;
}

/** The last patch among `artifacts` that is not empty. */
export function patchIn(artifacts: readonly Artifact[] = []): Patch | undefined {
  const { source, gitPatch } = artifacts.findLast((each) => each.changeSet?.gitPatch?.unidiffPatch)?.changeSet ?? {};
  if (!gitPatch?.unidiffPatch) return undefined;
  const { unidiffPatch: diff, baseCommitId, suggestedCommitMessage } = gitPatch;
  // git takes a patch that lacks its last line feed for a corrupt one.
  return { source, baseCommitId, suggestedCommitMessage, unidiffPatch: diff.endsWith('\n') ? diff : `${diff}\n` };
}

/** An artifact with sizes in place of its diff and its picture, either of which can be megabytes. */
export function withSizes(artifact: Artifact): object {
  const { changeSet, media } = artifact;
  const { unidiffPatch = '', ...gitPatch } = changeSet?.gitPatch ?? {};
  const { data = '', ...picture } = media ?? {};
  return {
    ...artifact,
    changeSet: changeSet && { ...changeSet, gitPatch: { ...gitPatch, patchBytes: Buffer.byteLength(unidiffPatch) } },
    media: media && { ...picture, bytes: Buffer.byteLength(data, 'base64') },
  };
}
