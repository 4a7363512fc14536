import { useEffect, useRef, useState } from 'preact/hooks';
import type { Delegated, DelegateView } from '../api/delegate.ts';
import { ApiError, asApiError, post } from './api.ts';
import { distinctNames } from './format.ts';
import { isSendKey } from './keyboard.ts';
import { useResource } from './live.ts';
import { Paragraph, Problem, useTitle } from './parts/basics.tsx';
import { Radios, Select } from './parts/fields.tsx';
import { useRequest } from './request.ts';
import { jobHref } from './route.ts';
import { recall, useStored } from './stored.ts';

const AUTO = 'auto';
const DRAFT = 'delegation';
const LANDINGS = { '': 'Wait for me', auto: 'Land it by itself', pr: 'Open a pull request by itself' };

interface Draft {
  goal: string;
  repoPath?: string;
  workers: string[];
  land: string;
  /** Stays the same until a task is known to have been made, so no resend can make a second. */
  requestKey: string;
}

const newKey = () => `page:${crypto.randomUUID()}`;

export function DelegatePage() {
  const { data, problem } = useResource<DelegateView>('/api/tasks/new');
  useTitle('Delegate');
  return (
    <div class="stack narrow">
      <h1>Delegate a task</h1>
      {problem && <Problem>{problem}</Problem>}
      {data?.repositories[0] && <Form {...data} />}
      {data?.repositories.length === 0 && data.isTeam && (
        <p>
          A task starts from your own clone. To delegate from this page, start <code>dev-triangle ui</code> there.
        </p>
      )}
      {data?.repositories.length === 0 && !data.isTeam && (
        <div>
          <p>This page delegates to repositories that have had a job. For the first, run this in the repository:</p>
          <pre class="command">dev-triangle delegate "Fix the date parser"</pre>
        </div>
      )}
    </div>
  );
}

function Form({ repositories, workers, usual, isTeam }: DelegateView) {
  // The repository with the latest job changes as agents work, and the choice must not follow it.
  const [blank] = useState<Draft>({ goal: '', repoPath: repositories[0], workers: [], land: '', requestKey: newKey() });
  const [draft = blank, setDraft] = useStored<Draft>(DRAFT);
  const [started, setStarted] = useState<Delegated[]>([]);
  const { run, isBusy, error } = useRequest();
  const goal = useRef<HTMLTextAreaElement>(null);
  const change = (fields: Partial<Draft>) => setDraft({ ...(recall<Draft>(DRAFT) ?? blank), ...fields });
  useEffect(() => goal.current?.focus(), []);
  const repoPath = repositories.find((path) => path === draft.repoPath);
  const chosen = draft.workers;
  const toggle = (name: string) => {
    const others = name === AUTO ? [] : chosen.filter((each) => each !== name && each !== AUTO);
    change({ workers: chosen.includes(name) ? others : [...others, name] });
  };

  async function send() {
    const { requestKey, land } = draft;
    const who = chosen.length > 1 ? { workers: chosen } : { worker: chosen[0] };
    const body = { goal: draft.goal, repoPath, ...who, land: land || undefined, requestKey };
    const task = await post<Delegated>('/api/tasks', body).catch((thrown) => {
      const { code } = asApiError(thrown);
      if (code !== 'request_key_reused') throw thrown;
      change({ requestKey: newKey() });
      throw new ApiError(code, 'This draft started a task before you edited it. Send it again to start another.');
    });
    // Landing by itself is asked for each task anew.
    change({ goal: '', land: '', requestKey: newKey() });
    setStarted([task, ...started]);
    goal.current?.focus();
  }
  const isComplete = Boolean(draft.goal.trim() && repoPath);
  const submit = (event: Event) => {
    event.preventDefault();
    if (isComplete) void run(send);
  };

  return (
    <>
      <form class="panel delegate" onSubmit={submit} onKeyDown={(event) => isSendKey(event) && submit(event)}>
        <label class="field">
          <span>Goal</span>
          <textarea
            ref={goal}
            rows={6}
            placeholder="What should change, and how will you know that it works?"
            readOnly={isBusy}
            value={draft.goal}
            onInput={(event) => change({ goal: event.currentTarget.value })}
          />
        </label>
        <fieldset>
          <legend>Repository</legend>
          <Select
            label="Repository"
            title={repoPath}
            value={repoPath ?? ''}
            options={[...(repoPath ? [] : [['', 'Choose one'] as const]), ...distinctNames(repositories)]}
            onChange={(path) => change({ repoPath: path })}
          />
        </fieldset>
        <fieldset>
          <legend>Worker</legend>
          <div class="options">
            {[...new Set([...workers, ...(usual.length > 1 ? [AUTO] : []), ...chosen])].map((name) => (
              <label key={name}>
                <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} />
                <span>{name}</span>
              </label>
            ))}
          </div>
          <p class="muted">{whoWorks(chosen, usual, isTeam ? "a runner's own" : 'the best one installed')}</p>
        </fieldset>
        <fieldset>
          <legend>Once it is verified with no risk</legend>
          <div class="options">
            <Radios name="land" value={draft.land} options={LANDINGS} onChange={(land) => change({ land })} />
          </div>
        </fieldset>
        {error && <Problem>{error}</Problem>}
        <button type="submit" class="primary end" aria-disabled={isBusy || !isComplete}>
          Delegate
        </button>
      </form>
      <div class="stack" role="status">
        {started.map(({ id, title, warnings }) => (
          <div key={id} class="notice good">
            Delegated: <a href={jobHref(id)}>{title}</a>
            {warnings.map((warning) => (
              <Paragraph key={warning} class="mark attention" text={warning} />
            ))}
          </div>
        ))}
      </div>
    </>
  );
}

function whoWorks(chosen: string[], usual: string[], otherwise: string): string {
  if (chosen[0] === AUTO) return `One of ${usual.join(', ')}, picked by their record in this repository.`;
  if (chosen.length > 1) return `Best of ${chosen.length}: each makes an attempt, and the evidence picks one.`;
  const unasked = usual.length > 0 ? `your profile's: ${usual.join(', then ')}` : otherwise;
  return `${chosen.length === 0 ? `With none ticked, it is ${unasked}. ` : ''}Tick several for the best of their attempts.`;
}
