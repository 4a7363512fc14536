import { type ComponentChildren, h } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Inline } from '../api/inline-markdown.ts';
import type { PhasesView, PlanView } from '../api/phases.ts';
import { withQuery } from './api.ts';
import { distinctNames, inWords } from './format.ts';
import { useResource } from './live.ts';
import { Icon, Problem, Status, useTitle } from './parts/basics.tsx';
import { Select } from './parts/fields.tsx';
import { Panel } from './parts/panels.tsx';
import { jobHref, replaceRoute } from './route.ts';

type PhaseView = PlanView['phases'][number];

export function PhasesPage({ repoPath }: { repoPath?: string }) {
  const resource = useResource<PhasesView>(withQuery('/api/phases', { repoPath }), { keep: true });
  const { data, error, isBehind } = resource;
  useTitle('Phases');
  const choose = (path: string) => replaceRoute(withQuery('#/phases', { repoPath: path }));
  // The repository that comes first changes as agents work, so the one that is shown goes into the address.
  useEffect(() => {
    if (!repoPath && data?.repoPath) choose(data.repoPath);
  }, [data]);
  const shown = data?.repoPath && (repoPath ?? data.repoPath);
  const names = distinctNames(data?.repositories ?? []);
  const problem = error ? resource.problem : data?.problem;
  return (
    <div class="stack results" aria-busy={isBehind && repoPath !== data?.repoPath}>
      <div class="heading">
        <h1>Phases</h1>
        {data?.plan && <code class="muted">{data.plan.file}</code>}
        {shown && <Select label="Repository" title={shown} value={shown} options={names} onChange={choose} />}
        {error?.code === 'not_found' && <a href="#/phases">Choose another repository</a>}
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

function Phase({ id, name, status, description, inline, steps }: PhaseView) {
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
      {description && <p class="prose muted">{rendered(inline)}</p>}
      {steps.length > 0 && (
        <ul class="steps">
          {steps.map((step, index) => (
            <Step key={index} {...step} />
          ))}
        </ul>
      )}
    </Panel>
  );
}

function Step({ inline, ticked, task }: PhaseView['steps'][number]) {
  return (
    <li>
      <span class={ticked ? 'tick ticked' : 'tick'} role="img" aria-label={ticked ? 'Ticked' : 'Open'}>
        {ticked && <Icon name="good" />}
      </span>
      <span class="title">
        {rendered(inline)}
        {task?.whyOpen && <span class="line muted">{task.whyOpen}</span>}
      </span>
      {task?.status ? (
        <a href={jobHref(task.id)}>
          <code>{task.id}</code> <Status kind="task" status={task.status} reason={task.reason} />
        </a>
      ) : (
        task && <span class="muted">{task.id} is not in this ledger</span>
      )}
    </li>
  );
}

function rendered(parts: Inline[]): ComponentChildren {
  return parts.map((part) => (typeof part === 'string' ? part : h(part.tag, null, rendered(part.children))));
}
