import type { Role } from '../providers/contract.ts';
import type { Profile } from '../providers/profile.ts';
import { NO_VERIFIER } from '../providers/profile-schema.ts';
import type { Survey } from '../system/team.ts';

export const START_A_RUNNER = 'Start one with `dev-triangle runner --repo URL`.';

/** Whether a runner has the provider that a member's task would name for this role. */
export function roleInTeam(role: Role, profile: Profile, { runners }: Pick<Survey, 'runners'>) {
  const [provider] = [profile[role] ?? runners[0]?.roles[role]].flat();
  const offered = new Set(runners.flatMap(({ providers }) => providers.map((name) => name.toLowerCase())));
  if (provider && (provider === NO_VERIFIER || offered.has(provider.toLowerCase()))) return { provider, ready: true };
  const problem =
    runners.length === 0
      ? `No runner is connected. ${START_A_RUNNER}`
      : `No runner has ${provider ?? `a ${role}`}. Choose one that \`dev-triangle runners\` lists.`;
  return { provider, ready: false, problem };
}
