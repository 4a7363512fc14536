import * as z from 'zod';
import { name, prose } from '../../base/validate.ts';

const off = z.boolean().default(false);

export const publishInput = {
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
};

export type PublishRequest = z.output<z.ZodObject<typeof publishInput>>;
export type Visibility = PublishRequest['visibility'];
