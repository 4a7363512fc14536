import type { PhaseOverview } from '../../phases/overview.ts';
import type { PhasesView } from '../api/phases.ts';
import { withQuery } from './api.ts';
import { distinctName, inWords } from './format.ts';
import { useResource } from './live.ts';
import { Icon, Problem, Status, useTitle } from './parts/basics.tsx';
import { Panel } from './parts/panels.tsx';
import { jobHref, replaceRoute } from './route.ts';

export function PhasesPage({ repoPath }: { repoPath?: string }) {
  const { data, error } = useResource<PhasesView>(withQuery('/api/phases', { repoPath }), { keep: true });
  useTitle('Phases');
  const problem = error?.code === 'unreachable' ? undefined : (error?.message ?? data?.problem);
  return (
    <div class="stack">
      <div class="heading">
        <h1>Phases</h1>
        {data?.plan && <code class="muted">{data.plan.file}</code>}
        {data?.repoPath && (
          <select
            aria-label="Repository"
            value={data.repoPath}
            onChange={(event) => replaceRoute(withQuery('#/phases', { repoPath: event.currentTarget.value }))}
          >
            {data.repositories.map((path) => (
              <option key={path} value={path}>
                {distinctName(path, data.repositories)}
              </option>
            ))}
          </select>
        )}
      </div>
      {problem && <Problem>{problem}</Problem>}
      {data?.plan?.problems.map(({ file, line, message }, index) => (
        <p key={index} class="notice attention">
          {file}, line {line}: {message}
        </p>
      ))}
      {data?.plan?.phases.map((phase, index) => (
        <Phase key={index} {...phase} />
      ))}
      {data && !data.plan && !problem && (
        <div class="empty">
          <h2>No plan here</h2>
          <p>
            A plan is a <code>PHASES.md</code> in the repository. Its steps become tasks, and a phase ends on evidence.
          </p>
          <pre class="command">dev-triangle phases infer</pre>
        </div>
      )}
    </div>
  );
}

function Phase({ id, name, status, description, steps }: PhaseOverview['phases'][number]) {
  const ticked = steps.filter((step) => step.ticked).length;
  const aside = (
    <>
      <span class={`pill ${status}`}>{inWords(status)}</span>
      {steps.length > 0 && (
        <span class="progress end">
          <progress max={steps.length} value={ticked} aria-label="Ticked steps" />
          {ticked} of {steps.length}
        </span>
      )}
    </>
  );
  return (
    <Panel title={id === null ? name : `${id}. ${name}`} aside={aside}>
      {description && <p class="prose muted">{description}</p>}
      {steps.length > 0 && (
        <ul class="steps">
          {steps.map(({ text, ticked, task }, index) => (
            <li key={index}>
              <span class={ticked ? 'tick ticked' : 'tick'} role="img" aria-label={ticked ? 'Ticked' : 'Open'}>
                {ticked && <Icon name="good" />}
              </span>
              <span class="title">{text}</span>
              {task?.status ? (
                <a href={jobHref(task.id)}>
                  <code>{task.id}</code> <Status kind="task" status={task.status} />
                </a>
              ) : (
                task && <span class="muted">{task.id} is not in this ledger</span>
              )}
            </li>
          ))}
        </ul>
      )}
    </Panel>
  );
}
