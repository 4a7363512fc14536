// `npx tsx scripts/screenshots.ts` remakes docs/dashboard.png. Given a folder, it saves that and every view there instead,
// in both themes and both widths, to be looked at after a change. Names of views may follow. Build first.
import { join } from 'node:path';
import { startJules } from '../test/fakes/jules/index.ts';
import { createSandbox, PROJECT } from '../test/support/sandbox.ts';
import { launchChromium, startUi } from '../test/ui/support/browser.ts';
import { evening, showcase } from '../test/ui/support/showcase.ts';
import { eveningViewsOf, FIRST_VIEWS, viewsOf } from '../test/ui/support/views.ts';

const [folder, ...only] = process.argv.slice(2);
const jules = await startJules();
const box = createSandbox(jules.env);
const browser = await launchChromium();
try {
  const { url } = await startUi(box);
  if (folder) await saveAll(url, FIRST_VIEWS);
  const day = await showcase(box, jules);
  await saveForReadme(url, folder ?? join(PROJECT, 'docs'));
  if (folder) await saveAll(url, viewsOf(day.jobs));
  if (folder) await saveAll(url, eveningViewsOf(await evening(box, day)));
} finally {
  await Promise.all([browser.close(), box.dispose(), jules.close()]);
}

async function saveAll(url, views) {
  const page = await browser.newPage();
  await page.goto(url);
  for (const [name, show] of Object.entries(views)) {
    if (only.length > 0 && !only.includes(name)) continue;
    await show(page);
    for (const width of [390, 1120]) {
      await page.setViewportSize({ width, height: 720 });
      for (const colorScheme of ['light', 'dark']) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${width}.png`), fullPage: true });
      }
    }
  }
  await page.close();
}

async function saveForReadme(url, where) {
  const page = await browser.newPage({ viewport: { width: 1120, height: 612 } });
  await page.goto(url);
  // Only the local worker's tasks, since the showcase's cloud service has closed.
  await page.getByRole('combobox', { name: 'Provider' }).selectOption('builder');
  await page.getByText('Read time zone offsets').waitFor({ state: 'hidden' });
  if (await page.getByText(box.root).count()) throw new Error('The picture would show a path of this machine.');
  await page.screenshot({ path: join(where, 'dashboard.png') });
}
