// Every file in src/bin becomes dist/NAME.cjs, a small launcher, and dist/bundles/NAME.cjs, the program.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { buildDashboard } from './build-dashboard.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** Loaded by nearly every process, so worth bundling. Any other package is read from node_modules on first use. */
const BUNDLED = [
  ...['@modelcontextprotocol/sdk', 'zod', 'commander', 'execa', 'cross-spawn', 'which', 'proper-lockfile', 'nanoid'],
  ...['picomatch', '@exodus/bytes', 'pretty-ms', 'fast-string-width', 'fast-string-truncated-width', 'fast-wrap-ansi'],
  // Its one program runs inside the sandbox, where node_modules may be out of sight.
  '@agentclientprotocol/sdk',
];

const packages = {
  name: 'packages',
  setup({ onResolve }) {
    onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      const fromOurCode = kind !== 'entry-point' && !importer.includes('node_modules');
      const isBundled = BUNDLED.some((name) => `${path}/`.startsWith(`${name}/`));
      return fromOurCode && !isBundled ? { path, external: true } : undefined;
    });
  },
};

/** One character beyond ASCII doubles what V8 keeps of a source, and esbuild leaves them in regular expressions. */
function asAscii(source) {
  return source.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

const options = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.20',
  format: 'cjs',
  minifyWhitespace: true,
  minifySyntax: true,
  write: false,
  metafile: true,
  // A script that runs from V8's code cache cannot call import(); require() loads ES modules since Node 20.19.
  // The default export of an unbundled ES module then arrives as `{ default }`.
  supported: { 'dynamic-import': false },
  define: { 'import.meta.dirname': '__dirname' },
  plugins: [packages],
};

/** By rename, because a running job may start one of these files at any moment. */
function publish(path, contents, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  const temporary = `${path}.${process.pid}.tmp`;
  writeFileSync(temporary, contents, { mode });
  renameSync(temporary, path);
}

function licencesOf(inputs) {
  const folders = new Set(inputs.map((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]).filter(Boolean));
  return [...folders].sort().flatMap((folder) =>
    readdirSync(join(root, folder))
      .filter((file) => /^licen[cs]e/i.test(file))
      .map((file) => `${folder.replace(/^.*node_modules\//, '')}\n\n${readFileSync(join(root, folder, file), 'utf8')}`),
  );
}

const entryPoints = Object.fromEntries([
  ...readdirSync(join(root, 'src/bin')).map((file) => [basename(file, '.ts'), `./src/bin/${file}`]),
  ['dev-triangle-report', './report-server/main.ts'],
]);
const programs = await build({ ...options, entryPoints, outdir: dist });

for (const { path, text, hash } of programs.outputFiles) {
  const name = basename(path, '.js');
  const bundle = `bundles/${name}.cjs`;
  const call = `runCached(__dirname + '/${bundle}', '${Buffer.from(hash, 'base64').toString('hex')}', require);`;
  const launcher = await build({
    ...options,
    stdin: { contents: `import { runCached } from './src/base/code-cache.ts'; ${call}`, resolveDir: root },
    banner: { js: '#!/usr/bin/env node' },
  });
  publish(join(dist, bundle), `(function (require, module, exports, __dirname) {${asAscii(text)}\n})`);
  publish(join(dist, `${name}.cjs`), launcher.outputFiles[0].contents, 0o755);
}

// These are copied into the folder of a check, and run inside the project's own processes.
const HOOKS = 'src/checks/reports/hooks';
const hooks = await build({
  ...options,
  entryPoints: ['preload', 'shim'].map((name) => `./${HOOKS}/${name}.ts`),
  outdir: join(dist, 'hooks'),
  outExtension: { '.js': '.cjs' },
  // They run on the project's Node, which may be older than ours, and show in its stack traces.
  target: 'node14',
  supported: {},
  minifyWhitespace: false,
});
for (const { path, contents } of hooks.outputFiles) publish(path, contents);
publish(join(dist, 'hooks/dev_triangle_pytest.py'), readFileSync(join(root, HOOKS, 'dev_triangle_pytest.py')));

const pageInputs = await buildDashboard({ root, publish });
const inputs = [...Object.keys(programs.metafile.inputs), ...pageInputs];
publish(join(dist, 'THIRD-PARTY-LICENSES.txt'), licencesOf(inputs).join('\n\n----\n\n'));
