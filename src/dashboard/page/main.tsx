import { render } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { ApiError } from './api.ts';
import { DelegatePage } from './delegate-page.tsx';
import { DigestPage } from './digest-page.tsx';
import { currentPass } from './inbox/next.ts';
import { PassBar } from './inbox/pass-bar.tsx';
import { enterView } from './inbox/place.ts';
import { JobPage } from './job/job-page.tsx';
import { handleKey } from './keyboard.ts';
import { ListPage } from './list-page.tsx';
import { useChanges } from './live.ts';
import { useTitle } from './parts/basics.tsx';
import { PhasesPage } from './phases-page.tsx';
import { type Route, sectionHref, useRoute } from './route.ts';
import { WorkersPage } from './workers-page.tsx';

const SECTIONS = [
  ['list', 'Jobs'],
  ['digest', 'Digest'],
  ['workers', 'Workers'],
  ['phases', 'Phases'],
] as const;

const MOVING = { 'j k': 'move', Enter: 'open' };
const PUTTING_RIGHT = { u: 'undo', r: 'retry' };
const KEYS: Partial<Record<Route['view'], Record<string, string>>> = {
  list: { '/': 'search', ...MOVING, x: 'select', l: 'land', ...PUTTING_RIGHT, d: 'delegate' },
  digest: { ...MOVING, ...PUTTING_RIGHT },
  job: { '[ ]': 'tabs', r: 'reply', l: 'land', '.': 'skip to the next', Esc: 'back to the list' },
  delegate: { 'Ctrl+Enter': 'delegate' },
};

function App() {
  const route = useRoute();
  const problem = useChanges();
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => enterView(main.current), [route.view, route.id]);
  const section = route.view === 'job' ? 'list' : route.view;
  const isLocked = problem?.code === 'unauthorized';

  return (
    <div class={problem && 'not-live'}>
      <header class="top">
        <a class="brand" href="#/" aria-label="Dev Triangle">
          <img src="/icon.svg" alt="" width="22" height="22" />
          <span>Dev Triangle</span>
        </a>
        <nav aria-label="Sections">
          {SECTIONS.map(([view, name]) => (
            <a key={view} href={sectionHref(view)} aria-current={view === section ? 'page' : undefined}>
              {name}
            </a>
          ))}
          <a href="#/delegate" data-key="d" aria-current={section === 'delegate' ? 'page' : undefined}>
            Delegate
          </a>
        </nav>
        <span class={`connection ${problem ? 'bad' : 'good'}`} role="status">
          <span>{problem ? 'Not live' : 'Live'}</span>
        </span>
      </header>
      <main ref={main} tabIndex={-1}>
        {isLocked ? <Locked /> : <View {...route} />}
      </main>
      <footer>
        <p class="keys">
          {Object.entries(KEYS[route.view] ?? {}).map(([keys, what]) => (
            <span key={keys}>
              <kbd>{keys}</kbd> {what}
            </span>
          ))}
        </p>
        <div aria-live="assertive">{problem && !isLocked && <NotLive problem={problem} />}</div>
      </footer>
    </div>
  );
}

function View({ view, id, tab, query }: Route) {
  if (view === 'list') return <ListPage query={query} />;
  if (view === 'digest') return <DigestPage hours={query.hours} />;
  if (view === 'workers') return <WorkersPage hours={query.hours} />;
  if (view === 'phases') return <PhasesPage repoPath={query.repoPath} />;
  if (view === 'delegate') return <DelegatePage />;
  return (
    <>
      {currentPass().order.includes(id) && <PassBar id={id} />}
      <JobPage key={id} id={id} tab={tab} />
    </>
  );
}

/** Fixed to the window, so that it is seen however far the page is scrolled. */
function NotLive({ problem }: { problem: ApiError }) {
  const since = useMemo(() => new Date().toLocaleTimeString([], { timeStyle: 'short' }), []);
  return (
    <p class="outage">
      <strong>Not live since {since}.</strong> What you see may be out of date.{' '}
      {problem.code === 'unreachable' ? (
        <>
          The dashboard has stopped or does not answer, and jobs go on. Run <code>dev-triangle ui</code> and open the
          address that it prints.
        </>
      ) : (
        'The ledger cannot be read.'
      )}
    </p>
  );
}

function Locked() {
  useTitle('Token needed');
  return (
    <div class="empty">
      <h1>Open the whole address</h1>
      <p>
        This page needs the token at the end of the address that <code>dev-triangle ui</code> printed. Each run has a
        new one.
      </p>
    </div>
  );
}

// The list puts the reader back at their row, which the browser would undo.
history.scrollRestoration = 'manual';
addEventListener('keydown', handleKey);
render(<App />, document.body.appendChild(document.createElement('div')));
