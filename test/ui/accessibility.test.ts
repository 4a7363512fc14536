import { expect, onTestFinished, test } from 'vitest';
import { startJules } from '../fakes/jules/index.ts';
import { sandbox } from '../support/index.ts';
import { useBrowser, violations } from './support/page.ts';
import { showcase } from './support/showcase.ts';
import { LOOKS, viewsOf } from './support/views.ts';

const open = useBrowser();

test('every view passes axe and fits the window, light, dark and narrow', { timeout: 400_000 }, async () => {
  const jules = await startJules();
  onTestFinished(() => jules.close());
  const box = sandbox(jules.env);
  const { page, sees } = await open(box);
  const backgrounds = new Set();
  const inspect = async (name) => {
    for (const [look, { colorScheme, viewport }] of Object.entries(LOOKS)) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      expect.soft(await violations(page), `${name}, ${look}`).toEqual([]);
      const width = await page.evaluate('document.documentElement.scrollWidth');
      expect.soft(width, `${name}, ${look}`).toBeLessThanOrEqual(viewport.width);
      backgrounds.add(await page.evaluate('getComputedStyle(document.documentElement).backgroundColor'));
    }
  };

  await sees('No jobs yet');
  await inspect('welcome');
  for (const [name, show] of Object.entries(viewsOf((await showcase(box, jules)).jobs))) {
    await show(page);
    await inspect(name);
  }
  expect(backgrounds.size).toBe(2);

  await page.evaluate('document.querySelector("main").append(document.createElement("button"))');
  expect(await violations(page), 'axe can fail here').toContain('button-name: <button></button>');
});
