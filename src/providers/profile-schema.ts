import * as z from 'zod';
import { profileBudgetSchema } from '../base/budget.ts';
import { name } from '../base/validate.ts';
import { sandboxSchema } from '../workspaces/sandbox/setting.ts';
import type { Role } from './contract.ts';
import { CLOUD_KINDS, KINDS_WITHOUT_MODEL, OPEN_KINDS, PROVIDER_KINDS } from './registry.ts';

export const NO_VERIFIER = 'none';
const ORCHESTRATORS = ['codex', 'claude', 'gemini', 'other'] as const;
/** Each of these kinds is also a provider that needs no definition. */
const BUILT_IN_PROVIDERS = PROVIDER_KINDS.filter((kind) => !OPEN_KINDS.includes(kind));

export const DEFAULT_MAX_PARALLEL = 4;
const MAX_PROVIDERS = 64;

const words = z.array(z.string().max(8192), 'must be a list with one string for each word').max(100);

export const variableName = z
  .string()
  .max(128)
  .regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, such as MY_KEY, and never its value');

const providerSchema = z.strictObject({
  kind: z.enum(PROVIDER_KINDS).describe('The adapter that runs it.'),
  command: words.min(1).optional().describe('The program and its first arguments. No shell reads it.'),
  args: words.optional().describe('Extra arguments for an agent CLI.'),
  model: name(200).optional().describe('The model that the agent is to use.'),
  env: z.array(variableName).max(100).default([]).describe('Names of the extra variables that it may see.'),
});

const fieldsSchema = z.strictObject({
  $schema: z.string().max(4096).optional(),
  schemaVersion: z.literal(1),
  name: name(100),
  description: z.string().max(1000).optional(),
  orchestrator: z.enum(ORCHESTRATORS).describe('The MCP client that setup registers the control plane with.'),
  worker: z
    .union([name(64), z.array(name(64)).min(1, 'must name at least one').max(8)], 'must be a name, or a list of names')
    .meta({
      description:
        'Who writes the change: a built-in provider or a key of providers. In a list, each takes over from the one before.',
      examples: BUILT_IN_PROVIDERS,
    }),
  verifier: name(64).meta({
    description: 'Who reviews the change: a provider on this machine, or none.',
    examples: choicesFor({ providers: {} }, 'verifier'),
  }),
  maxParallel: z.int().min(1).max(64).default(DEFAULT_MAX_PARALLEL).describe('How many jobs may run at once.'),
  budget: profileBudgetSchema.optional().describe('What may be spent before you are asked.'),
  sandbox: sandboxSchema
    .optional()
    .describe('What agents and checks may reach besides the usual, or false for no sandbox.'),
  notify: words
    .refine(([program]) => program?.trim(), 'must start with a program, as in ["my-script", "--quiet"]')
    .optional()
    .describe('A program and its arguments. It gets an event as JSON on stdin when a task needs you or the last ends.'),
  notifyDesktop: z.boolean().optional().describe('false for no desktop notifications.'),
  providers: z
    .record(name(64), providerSchema)
    .refine((providers) => Object.keys(providers).length <= MAX_PROVIDERS, `may hold at most ${MAX_PROVIDERS}`)
    .default({})
    .describe('Your own providers by name. One named like a built-in provider takes its place.'),
});

export type FullProfile = z.infer<typeof fieldsSchema>;
type Definitions = { providers: Record<string, z.infer<typeof providerSchema>> };

export const profileSchema = fieldsSchema
  .superRefine((profile, context) => {
    for (const [path, message] of contradictions(profile)) context.addIssue({ code: 'custom', path, message });
  })
  .overwrite((profile) => ({
    ...profile,
    worker: Array.isArray(profile.worker)
      ? profile.worker.map((each) => asDefined(profile, each))
      : asDefined(profile, profile.worker),
    verifier: findChoice(profile, 'verifier', profile.verifier) ?? profile.verifier,
  }));

/** The content of profiles/profile.schema.json. */
export function profileJsonSchema(): object {
  return { title: 'Dev Triangle profile', ...z.toJSONSchema(fieldsSchema, { io: 'input', target: 'draft-7' }) };
}

/** The names that can fill a role. */
export function choicesFor({ providers }: Definitions, role: Role): string[] {
  const defined = new Set(Object.keys(providers).map(fold));
  const all = [...Object.keys(providers), ...BUILT_IN_PROVIDERS.filter((each) => !defined.has(each))];
  if (role === 'worker') return all;
  return [...all.filter((each) => !CLOUD_KINDS.includes(providers[each]?.kind ?? each)), NO_VERIFIER];
}

/** The choice that `written` names, in whatever case. */
export function findChoice(profile: Definitions, role: Role, written: string): string | undefined {
  return choicesFor(profile, role).find((each) => fold(each) === fold(written));
}

function asDefined(profile: Definitions, worker: string): string {
  return findChoice(profile, 'worker', worker) ?? worker;
}

function* contradictions(profile: FullProfile): Generator<[path: string[], message: string]> {
  for (const role of ['worker', 'verifier'] as const) {
    for (const written of [profile[role]].flat().filter((each) => !findChoice(profile, role, each))) {
      yield [[role], `"${written}" cannot be the ${role} (allowed: ${choicesFor(profile, role).join(', ')})`];
    }
  }
  const taken = new Set([NO_VERIFIER]);
  for (const [key, provider] of Object.entries(profile.providers)) {
    if (taken.has(fold(key))) yield [['providers', key], 'this name is taken, so choose another'];
    taken.add(fold(key));
    if (OPEN_KINDS.includes(provider.kind) && !provider.command?.[0]?.trim()) {
      const example = `["my-agent", "${provider.kind === 'acp' ? '--acp' : '--yes'}"]`;
      yield [['providers', key, 'command'], `the kind ${provider.kind} needs one, such as ${example}`];
    }
    // A setting that its adapter would pass over is refused, so that nobody believes it to be in force.
    const allowed = settingsOf(provider.kind);
    for (const setting of Object.keys(provider).filter((each) => !allowed.includes(each))) {
      yield [['providers', key, setting], `not for the kind ${provider.kind} (allowed: ${allowed.join(', ')})`];
    }
  }
}

function settingsOf(kind: string): string[] {
  if (CLOUD_KINDS.includes(kind))
    return KINDS_WITHOUT_MODEL.includes(kind) ? ['kind', 'env'] : ['kind', 'model', 'env'];
  return kind === 'command' ? ['kind', 'command', 'env'] : Object.keys(providerSchema.shape);
}

function fold(providerName: string): string {
  return providerName.trim().toLowerCase();
}
