import { oneLine } from '../../base/text.ts';
import type { Profile } from '../../providers/profile.ts';
import type { AgentStatus } from '../../providers/status.ts';
import { ROLES } from '../../setup/choose-profile.ts';
import { aligned, screenOf, wrap } from '../screen.ts';

export interface SetupResult {
  dryRun: boolean;
  profile?: Pick<Profile, 'name' | 'orchestrator' | 'worker' | 'verifier'>;
  agents: AgentStatus[];
  changes: { path: string; actions: string[]; backup?: string }[];
  notes: string[];
}

export function describePlan({ profile, agents, changes, notes }: SetupResult): string {
  const roles = profile ? ROLES.map((role) => [role, [profile[role] ?? "a runner's"].flat().join(', then ')]) : [];
  return [
    section('Agents', aligned(agents.map((agent) => [agent.provider, describeState(agent)]))),
    section(`Profile ${oneLine(profile?.name ?? '')}`, aligned(roles)),
    section(
      'Changes',
      changes.flatMap(({ path, actions }) => [oneLine(path), ...actions.map((action) => `  ${oneLine(action)}`)]),
    ),
    section('Notes', notes.flatMap(bullet)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function describeOutcome({ dryRun, changes }: SetupResult, removed: boolean): string {
  if (changes.length === 0) return removed ? '\nNothing of ours is registered.' : '\nEverything is already set up.';
  if (dryRun) return '\nThis was a dry run, so nothing was changed.';
  const backups = section(
    'Backups',
    changes.flatMap(({ backup }) => (backup ? [oneLine(backup)] : [])),
  );
  const next = removed ? 'Removed.' : 'Done. Restart your client, and check the result with `dev-triangle doctor`.';
  return `\n${backups && `${backups}\n\n`}${next}`;
}

function describeState({ state, version }: AgentStatus): string {
  return `${state}${version ? ` (${oneLine(version)})` : ''}`;
}

function bullet(text: string): string[] {
  const lines = wrap(oneLine(text), screenOf(process.stdout).width - '  - '.length);
  return lines.map((line, index) => `${index === 0 ? '-' : ' '} ${line}`);
}

function section(title: string, lines: string[]): string {
  return lines.length === 0 ? '' : [title, ...lines.map((line) => `  ${line}`)].join('\n');
}
