import { render } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { JobPage } from './job/job-page.tsx';
import { handleKey } from './keyboard.ts';
import { ListPage } from './list-page.tsx';
import { useChanges } from './live.ts';
import { Problem, useTitle } from './parts/basics.tsx';
import { PhasesPage } from './phases-page.tsx';
import { listHref, type Route, useRoute } from './route.ts';

function App() {
  const route = useRoute();
  const problem = useChanges();
  const main = useRef<HTMLElement>(null);
  // As after loading a page: the keyboard and a screen reader start from the top.
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [route.view, route.id]);

  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <img src="/icon.svg" alt="" width="22" height="22" />
          Dev Triangle
        </a>
        <nav aria-label="Sections">
          <a href={listHref()} aria-current={route.view === 'phases' ? undefined : 'page'}>
            Jobs
          </a>
          <a href="#/phases" aria-current={route.view === 'phases' ? 'page' : undefined}>
            Phases
          </a>
        </nav>
        <span class={`connection ${problem ? 'bad' : 'good'}`} role="status">
          {problem ? 'Not live' : 'Live'}
        </span>
      </header>
      <main ref={main} tabIndex={-1}>
        {problem?.code === 'unreachable' && (
          <Problem>
            The dashboard has stopped, so this may be out of date. Jobs go on. Run <code>dev-triangle ui</code> and open
            the address that it prints.
          </Problem>
        )}
        {problem?.code === 'unauthorized' ? <Locked /> : <View route={route} />}
      </main>
      <footer class="keys">
        <kbd>/</kbd> search <kbd>j</kbd>
        <kbd>k</kbd> move <kbd>Enter</kbd> open <kbd>Esc</kbd> back to the list
      </footer>
    </>
  );
}

function View({ route }: { route: Route }) {
  if (route.view === 'job') return <JobPage key={route.id} id={route.id} tab={route.tab} />;
  return route.view === 'phases' ? <PhasesPage repoPath={route.query.repoPath} /> : <ListPage query={route.query} />;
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

addEventListener('keydown', handleKey);
render(<App />, document.body.appendChild(document.createElement('div')));
