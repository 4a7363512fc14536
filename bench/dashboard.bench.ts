import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { handoffFiles } from '../src/handoffs/agent-run.ts';
import { writeFiles } from '../test/support/sandbox.ts';
import { launchChromium, startUi } from '../test/ui/support/browser.ts';
import { atMost, cpuTime, inSandbox, medians, peakMemory, ratio, time } from './measure.ts';
import { seedLedger } from './seed.ts';

const RECORDS = 10_000;
const LOG_MB = 200;
const EARLY_MB = 40;
const STEP_MB = 4;
const FLAT = 1.25;
const WARM_UP_SEC = 15;
const IDLE_SEC = 30;
const COMMITS = 30;

export default async function dashboard() {
  const browser = await launchChromium();
  try {
    return [
      await inSandbox((box) => firstUse(browser, box)),
      ...(await inSandbox((box) => openPage(browser, box))),
      ...(await inSandbox((box) => followLog(browser, box))),
    ];
  } finally {
    await browser.close();
  }
}

/** From opening the address, with a server that has read nothing yet, until a search has found the oldest job. */
async function firstUse(browser, box) {
  await seedLedger(box, RECORDS);
  // As for a person, the window is open already and the address gets a new tab. Nothing is cached between rounds.
  const window = await browser.newContext();
  await window.newPage();
  const [ms] = await medians(5, async () => {
    const [{ url, child }, page] = await Promise.all([startUi(box), window.newPage()]);
    const shown = (title) =>
      page.waitForFunction((text) => document.querySelector('.row .title')?.textContent === text, title);
    const taken = await time(async () => {
      await page.goto(url, { waitUntil: 'commit' });
      await shown(`Tighten the parser, part ${RECORDS - 1}`);
      await page.keyboard.press('/');
      await page.keyboard.insertText('jules-0');
      await shown('Tighten the parser, part 0');
    });
    child.kill();
    await Promise.all([page.close(), child]);
    return taken;
  });
  await window.close();
  return atMost('Dashboard with 10,000 records: open the page and find the oldest', ms, 1000, ' ms');
}

/** What an open list costs the server: while nothing happens, while a job commits each second, and at a first search. */
async function openPage(browser, box) {
  await seedLedger(box, RECORDS);
  const { store } = box.runtime();
  const [{ url, child }, page] = await Promise.all([startUi(box), browser.newPage()]);
  const shown = (title) => page.getByText(title, { exact: true }).waitFor();
  const percentOfCore = async (action) => {
    const before = cpuTime(child.pid);
    const ms = await time(action);
    return (100 * (cpuTime(child.pid) - before)) / ms;
  };
  await page.goto(url);
  await shown(`Tighten the parser, part ${RECORDS - 1}`);
  // Node collects the garbage of its start some seconds later.
  await sleep(WARM_UP_SEC * 1000);
  const idle = await percentOfCore(() => sleep(IDLE_SEC * 1000));
  const busy = await percentOfCore(async () => {
    for (let commit = 0; commit < COMMITS; commit++) {
      await store.update(`handoff-${RECORDS - 1}`, () => ({ title: `Commit ${commit}` }));
      await Promise.all([shown(`Commit ${commit}`), sleep(1000)]);
    }
  });
  const search = await time(async () => {
    await page.getByRole('searchbox').fill('two-digit');
    await shown(`Finished ${(RECORDS / 2).toLocaleString('en')}`);
  });
  await page.close();
  return [
    atMost('Dashboard server with 10,000 records: an idle page', idle, 1, '% of a core'),
    atMost('The same, with a commit each second', busy, 5, '% of a core'),
    atMost('The same: the first search for a word of a goal', search, 1000, ' ms'),
  ];
}

/** The page skips what it cannot keep up with, so a second reader has the server send every byte as well. */
async function followLog(browser, box) {
  const { store, paths } = box.runtime();
  const { record } = await store.create({
    id: 'long',
    kind: 'handoff',
    provider: 'codex',
    title: '',
    status: 'RUNNING',
  });
  const { log } = handoffFiles(paths, record);
  writeFiles('', { [log]: '' });
  const [{ url, child }, page] = await Promise.all([startUi(box), browser.newPage()]);
  await page.goto(`${url}#/jobs/long/log`);
  const headers = { authorization: `Bearer ${new URL(url).searchParams.get('token')}` };
  const block = `${'compiling a module and saying so at length '.repeat(3).slice(0, 99)}\n`.repeat(STEP_MB * 10_000);

  let [offset, early] = [0, undefined];
  for (let written = STEP_MB; written <= LOG_MB; written += STEP_MB) {
    const marker = `${written} MB so far\n`;
    appendFileSync(log, block + marker);
    for (let read; !read || offset < read.totalBytes; offset = read.endOffset) {
      read = await (await fetch(new URL(`/api/jobs/long/log?offset=${offset}`, url), { headers })).json();
    }
    await page.waitForFunction(
      (text) => document.querySelector('[role=log]')?.lastChild?.textContent.endsWith(text),
      marker,
    );
    if (written === EARLY_MB) early = await peaks(browser, child.pid);
  }
  const late = await peaks(browser, child.pid);
  return ['server', 'page'].map((part) =>
    ratio(
      `Dashboard ${part}: peak memory after ${LOG_MB} MB of log, against ${EARLY_MB}`,
      late[part],
      early[part],
      FLAT,
      ' MiB',
    ),
  );
}

/** The page's is that of its whole renderer process, since text in a document is not on the JavaScript heap. */
async function peaks(browser, serverPid) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const busiest = processInfo.filter(({ type }) => type === 'renderer').sort((a, b) => b.cpuTime - a.cpuTime)[0];
  return { server: peakMemory(serverPid), page: peakMemory(busiest.id) };
}
