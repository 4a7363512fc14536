import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';
import which from 'which';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const OFFLINE_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** The Chromium that CHROMIUM_PATH names, or else the first on PATH. */
export function launchChromium() {
  const executablePath =
    process.env.CHROMIUM_PATH || NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath) throw new Error('Chromium was not found. Install it, or set CHROMIUM_PATH.');
  return chromium.launch({ executablePath, args: OFFLINE_FLAGS });
}

/** Starts the built `dev-triangle ui`. It ends with the sandbox. */
export async function startUi(box, options = {}) {
  const child = box.cli(['ui'], options);
  const failed = child.then(({ stderr }) => [undefined, stderr]);
  const [url, problem] = await Promise.race([once(createInterface(child.stdout), 'line'), failed]);
  if (!url) throw new Error(`The dashboard did not start: ${problem}`);
  return { url, child };
}
