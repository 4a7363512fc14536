// Makes any npm script work as the first command typed in a fresh clone. Imports nothing that needs installing.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);

if (existsSync(new URL('node_modules/.package-lock.json', root)) && existsSync(new URL('node_modules/vitest', root))) {
  await import('./build.mjs');
} else {
  console.error('Installing dependencies (npm ci) ...');
  execSync('npm ci --include=dev', { cwd: fileURLToPath(root), stdio: 'inherit' });
}
