export const LOOKS = {
  light: { colorScheme: 'light', viewport: { width: 1120, height: 720 } },
  dark: { colorScheme: 'dark', viewport: { width: 1120, height: 720 } },
  narrow: { colorScheme: 'light', viewport: { width: 360, height: 720 } },
};

export function goTo(page, hash) {
  return page.evaluate((target) => {
    document.querySelector('dialog')?.close();
    location.hash = target;
  }, hash);
}

const view =
  (hash, text, ...clicks) =>
  async (page) => {
    await goTo(page, hash);
    for (const [role, name] of clicks) await page.getByRole(role, { name }).click();
    await page.getByText(text).first().waitFor();
  };

/** What a home with no job shows. */
export const FIRST_VIEWS = {
  welcome: view('#/', 'No jobs yet'),
  'no-repository': view('#/delegate', 'dev-triangle delegate'),
  locked: async (page) => {
    await page.goto(new URL('/?token=of-another-run', page.url()).href);
    await page.getByText('Open the whole address').waitFor();
  },
};

/** How to bring up each view of the showcase. Each resolves once its content is there. */
export function viewsOf({ plan, landed, rejected, failing, verified, running, session }) {
  return {
    list: view('#/', 'Cache parsed dates'),
    'land-many': view('#/', 'Each passed with no risk', ['button', /^Land \d/]),
    undo: view('#/', 'A new task reverts', ['button', /^Undo/]),
    digest: view('#/digest', 'Still running'),
    workers: view('#/workers', 'Passed first time'),
    delegate: view('#/delegate', 'Once it is verified'),
    'no-match': view('#/?search=nothing+like+it', 'No job matches'),
    verified: view(`#/jobs/${verified}`, '1 new, which fails without the change'),
    diff: view(`#/jobs/${verified}/diff`, 'year < 1000'),
    report: view(`#/jobs/${verified}/report`, 'verdict: pass'),
    handoff: view(`#/jobs/${verified}`, 'One run of reviewer', ['link', 'reviewer says pass']),
    plan: view(`#/jobs/${plan}`, 'Parse the offset'),
    failing: view(`#/jobs/${failing}`, 'Missing expected exception'),
    reply: view(`#/jobs/${failing}`, 'Discard', ['button', 'Reply…']),
    rejected: view(`#/jobs/${rejected}`, 'Scheduler still refers'),
    land: view(`#/jobs/${rejected}`, 'Accept each risk', ['button', 'Land…']),
    log: view(`#/jobs/${running}/log`, 'Adding a cache'),
    cancel: view(`#/jobs/${running}`, 'Whatever is running', ['button', 'Cancel…']),
    landed: view(`#/jobs/${landed}`, 'Landed on main'),
    session: view(`#/jobs/${session}`, 'Approve plan'),
    phases: view('#/phases', 'Read zone names'),
    pass: view('#/', 'more for you', ['link', /Refuse two-digit/]),
    missing: view('#/jobs/task-none', 'No job or handoff has the id'),
  };
}

/** The screens that have their axe check in a test of their own. Each builds on the one before. */
export function eveningViewsOf({ plan, landed, failing, verified, attempts }) {
  return {
    question: view(`#/jobs/${plan}`, 'or in the local zone?'),
    activities: view(`#/jobs/${plan}/log`, 'Parse the offset'),
    'task-undo': view(`#/jobs/${landed}`, 'A new task reverts', ['button', 'Undo…']),
    attempts: view(`#/jobs/${attempts}/attempts`, 'year < 100'),
    comment: view(
      `#/jobs/${verified}/diff`,
      'A draft',
      ['button', 'Side by side'],
      ['button', 'Comment on added line 5'],
    ),
    unread: async (page) => {
      await page.evaluate((id) => localStorage.setItem(`seen:${id}`, '["an earlier tree"]'), verified);
      await view(`#/jobs/${verified}`, 'The change is not the one that you saw')(page);
      await page.evaluate((id) => localStorage.removeItem(`seen:${id}`), verified);
    },
    retry: async (page) => {
      await view(`#/jobs/${failing}`, 'Cancelled', ['button', 'Cancel…'], ['button', 'Cancel this task'])(page);
      await view('#/', 'Try again', ['button', /^Retry/])(page);
    },
    queue: view('#/?search=almanac', 'Merge queue', ['button', 'Land 2 verified…'], ['button', 'Land 2 changes']),
    'not-live': async (page) => {
      await page.route('**/api/**', (route) => route.abort());
      await page.getByText('Not live since').waitFor();
    },
  };
}
