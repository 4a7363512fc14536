import type { RunnersView } from '../../api/runners.ts';
import { useResource } from '../live.ts';
import { Facts, Panel } from './panels.tsx';

/** A team's runners. Without a team, nothing. */
export function Runners() {
  const runners = useResource<RunnersView>('/api/runners', { ledgerOnly: true }).data?.runners;
  if (!runners) return null;
  return (
    <Panel title="Runners">
      {runners.length === 0 ? (
        <p class="muted">
          No runner is connected. Start one with <code>dev-triangle runner --repo URL</code>.
        </p>
      ) : (
        <ul class="records">
          {runners.map(({ id, name, member, host, busy, slots, draining, workers, repositories }) => (
            <li key={id}>
              <div>
                <h3>{name}</h3>
                <p class="gist">{`${member} · ${host}`}</p>
              </div>
              <Facts
                look="figures"
                rows={{
                  Busy: `${busy} of ${slots}${draining ? ', draining' : ''}`,
                  Providers: workers.join(', ') || 'None',
                  Repositories: repositories.join(', '),
                }}
              />
            </li>
          ))}
        </ul>
      )}
    </Panel>
  );
}
