// `npx tsx scripts/screenshots.ts` remakes docs/dashboard.png. Given a folder, it saves that and every view there instead,
// in both themes and both widths, to be looked at after a change. Names of views may follow. Build first.
import { join } from 'node:path';
import { startJules } from '../test/fakes/jules/index.ts';
import { createSandbox, PROJECT } from '../test/support/sandbox.ts';
import { launchChromium, startUi } from '../test/ui/support/browser.ts';
import { showcase } from '../test/ui/support/showcase.ts';
import { viewsOf } from '../test/ui/support/views.ts';

const LOOKS = Object.fromEntries(
  ['light', 'dark'].flatMap((colorScheme) =>
    [1120, 390].map((width) => [`${colorScheme}-${width}`, { colorScheme, viewport: { width, height: 720 } }]),
  ),
);

const [folder, ...only] = process.argv.slice(2);
const jules = await startJules();
const box = createSandbox(jules.env);
const browser = await launchChromium();
try {
  const { url } = await startUi(box);
  if (folder) await saveAll(url, { welcome: (page) => page.getByText('No jobs yet').waitFor() });
  const views = viewsOf((await showcase(box, jules)).jobs);
  await saveForReadme(url, folder ?? join(PROJECT, 'docs'));
  if (folder) await saveAll(url, views);
} finally {
  await Promise.all([browser.close(), box.dispose(), jules.close()]);
}

async function saveAll(url, views) {
  for (const [look, options] of Object.entries(LOOKS)) {
    const page = await browser.newPage(options);
    await page.goto(url);
    for (const [name, show] of Object.entries(views)) {
      if (only.length > 0 && !only.includes(name)) continue;
      await show(page);
      await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
    }
    await page.close();
  }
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
