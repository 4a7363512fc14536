import { listPaths, plural } from '../../base/text.ts';
import type { Profile } from '../../providers/profile.ts';
import type { Survey } from '../../system/team.ts';
import { roleInTeam, START_A_RUNNER } from '../team-roles.ts';
import { type Check, failure, ok, warn } from './check.ts';

const ON_THIS_MACHINE = /^\w+:\/\/(localhost|127(\.\d+){3}|\[::1\]|%2f[^/]*|)(:\d+)?(\/|$)/i;

/** Tasks wait for a runner and are not lost, so only the database can fail. */
export function checkTeam(name: string, survey: Survey, profile: Profile | undefined): Check[] {
  const { address, role, isEncrypted, schema, records, runners } = survey;
  const tls = isEncrypted ? 'with TLS' : 'without TLS';
  const detail = `${address} as ${role}, ${tls}; schema ${schema}, ${plural(records, 'record')}`;
  const database =
    isEncrypted || ON_THIS_MACHINE.test(address)
      ? ok(name, detail)
      : warn(name, `${detail}. Code and logs cross the network in clear.`, 'Add ?sslmode=verify-full to the URL.');
  if (runners.length === 0) return [database, warn('runners', 'None is connected, so tasks wait.', START_A_RUNNER)];

  const described = runners.map(({ name, slots }) => `${name} (${plural(slots, 'slot')})`);
  const roles = (['worker', 'verifier'] as const).flatMap((each): Check[] => {
    if (!profile) return [];
    const { provider = '', problem } = roleInTeam(each, profile, survey);
    return [problem ? { ...failure(each, problem), status: 'warn' } : ok(each, provider)];
  });
  return [database, ok('runners', listPaths(described)), ...roles];
}
