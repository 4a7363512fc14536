import { readFile } from 'node:fs/promises';
import { packagePath } from '../base/install.ts';

export interface Asset {
  type: string;
  body: string;
}

const FILES = [
  { path: '/', file: 'index.html', type: 'text/html; charset=utf-8' },
  { path: '/page.js', file: 'page.js', type: 'text/javascript; charset=utf-8' },
  { path: '/page.css', file: 'page.css', type: 'text/css; charset=utf-8' },
  { path: '/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

/** Read once, so that no request names a file, and an upgrade cannot put a new page in front of an old server. */
export async function loadAssets(): Promise<Map<string, Asset>> {
  const assets = new Map<string, Asset>();
  for (const { path, file, type } of FILES) {
    assets.set(path, { type, body: await readFile(packagePath('dist', 'dashboard', file), 'utf8') });
  }
  return assets;
}
