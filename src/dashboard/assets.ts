import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { packagePath } from '../base/install.ts';
import { respond } from './responses.ts';

const FILES = [
  { path: '/', file: 'index.html', type: 'text/html; charset=utf-8' },
  { path: '/page.js', file: 'page.js', type: 'text/javascript; charset=utf-8' },
  { path: '/page.css', file: 'page.css', type: 'text/css; charset=utf-8' },
  { path: '/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

/** Read once, so that no request names a file, and an upgrade cannot put a new page in front of an old server. */
export async function pageRoutes(): Promise<Hono> {
  const page = new Hono();
  for (const { path, file, type } of FILES) {
    const body = await readFile(packagePath('dist', 'dashboard', file), 'utf8');
    page.get(path, () => respond(type, body));
  }
  return page;
}
