import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium, startUi } from './browser.ts';

const WAIT_MS = 60_000;

/**
 * One Chromium for the calling file. The function that comes back opens a sandbox's dashboard, and fails the test if
 * the page throws, breaks its content security policy, shows an alert or asks another origin for anything.
 */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  return async (box, options = {}) => {
    const { url, child } = await startUi(box);
    const context = await browser.newContext({ reducedMotion: 'reduce', ...options });
    context.setDefaultTimeout(WAIT_MS);
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`alert: ${dialog.message()}`) && dialog.dismiss());
    page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return {
      page,
      url,
      child,
      faults,
      sees: (text, within = page) => within.getByText(text).first().waitFor(),
      region: (name) => page.getByRole('region', { name, exact: true }),
      click: (role, name, within = page) => within.getByRole(role, { name, exact: typeof name === 'string' }).click(),
      hasStatus: (label) => page.getByRole('status', { name: 'Status' }).getByText(label).waitFor(),
    };
  };
}

/** What axe finds wrong with the page as it stands, by all of its default rules. */
export async function violations(page) {
  await page.evaluate(axe.source);
  const result = await page.evaluate('axe.run({ preload: false })');
  return result.violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
