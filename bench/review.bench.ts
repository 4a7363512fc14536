import { taskRecord } from '../test/support/records.ts';
import { writeFiles } from '../test/support/sandbox.ts';
import { launchChromium, startUi } from '../test/ui/support/browser.ts';
import { atMost, inSandbox, medians, peakMemory, time } from './measure.ts';

const FILES = 1000;
const LINES_EACH = 50;
const PATHS = Array.from(
  { length: FILES },
  (_, file) => `src/part-${String(file % 25).padStart(2, '0')}/module-${file}.ts`,
);
const NAME = 'A change of 1,000 files and 50,000 lines';

export default async function review() {
  const browser = await launchChromium();
  try {
    return await inSandbox(async (box) => {
      await storeLargeChange(box);
      return [await firstFile(browser, box), await memory(browser, box)];
    });
  } finally {
    await browser.close();
  }
}

/** Every other line of each file is rewritten, so all of it is shown, coloured, and compared word by word. */
async function storeLargeChange(box) {
  const version = (word) => {
    const line = (file, number) =>
      `export const value${number} = compute('${number % 2 ? 'kept' : word}', ${file}, { retries: ${number} });\n`;
    const entries = PATHS.map((path, file) => [
      path,
      Array.from({ length: LINES_EACH }, (_, number) => line(file, number)).join(''),
    ]);
    return Object.fromEntries(entries);
  };
  const repoPath = box.repo(version('old'));
  writeFiles(repoPath, version('new'));
  box.commit(repoPath, {});
  const [base, commit, tree] = box.git(repoPath, 'rev-parse', 'HEAD~', 'HEAD', 'HEAD^{tree}').split('\n');
  const half = (FILES * LINES_EACH) / 2;
  const change = { base, commit, tree, files: FILES, insertions: half, deletions: half, paths: [] };
  await box.runtime().store.create(taskRecord('large', { repoPath, change }));
}

async function show(page, url) {
  await page.goto(`${url}#/jobs/large/diff`, { waitUntil: 'commit' });
  // Asked at each frame, and then for one more, so that the lines have been painted too.
  await page.waitForFunction(() => document.querySelector('.file:first-child .diff-code-edit'));
  await page.evaluate(() => new Promise(requestAnimationFrame));
}

/** From opening the address in a new tab, with a server that has read nothing yet. */
async function firstFile(browser, box) {
  const window = await browser.newContext();
  await window.newPage();
  const [ms] = await medians(5, async () => {
    const [{ url, child }, page] = await Promise.all([startUi(box), window.newPage()]);
    const taken = await time(() => show(page, url));
    child.kill();
    await Promise.all([page.close(), child]);
    return taken;
  });
  await window.close();
  return atMost(`${NAME}: its first file on the page`, ms, 1000, ' ms');
}

/** The memory is that of the whole renderer process, at its highest. */
async function memory(browser, box) {
  const [{ url }, page] = await Promise.all([startUi(box), browser.newPage()]);
  await show(page, url);
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const busiest = processInfo.filter(({ type }) => type === 'renderer').sort((a, b) => b.cpuTime - a.cpuTime)[0];
  return atMost(`${NAME}: the page's peak memory by then`, peakMemory(busiest.id), 300, ' MiB');
}
