// npm runs this after `npm ci`, before packing, and when it installs from a git URL.
try {
  import.meta.resolve('esbuild');
} catch {
  console.error(`Dev Triangle cannot be built, because npm left out its development dependencies.
In a clone, run \`npm ci --include=dev\` first. npm also leaves them out of a global install from a git URL,
so pack that first: npm install -g "$(npm pack --silent git+URL)"`);
  process.exit(1);
}
await import('./build.mjs');
