// Makes any npm script work as the first command typed in a fresh clone. Imports nothing that needs installing.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);

const { dependencies, devDependencies } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
// npm writes its hidden lock file last, so an install that was cut short lacks it.
const needed = ['.package-lock.json', ...Object.keys({ ...dependencies, ...devDependencies })];

if (needed.every((name) => existsSync(new URL(`node_modules/${name}`, root)))) {
  await import('./build.mjs');
} else {
  console.error('Installing dependencies (npm ci) ...');
  execSync('npm ci --include=dev', { cwd: fileURLToPath(root), stdio: 'inherit' });
}
