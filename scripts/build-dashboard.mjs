import { basename, join } from 'node:path';
import { build } from 'esbuild';

const PAGE = 'src/dashboard/page';

/** Builds the dashboard's page and returns the paths of the files that were bundled into it. */
export async function buildDashboard({ root, publish }) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [
      { in: `${PAGE}/main.tsx`, out: 'page' },
      { in: `${PAGE}/styles/page.css`, out: 'page' },
      { in: `${PAGE}/index.html`, out: 'index' },
      { in: `${PAGE}/icon.svg`, out: 'icon' },
    ],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'dist/dashboard',
    bundle: true,
    format: 'esm',
    target: ['chrome123', 'firefox120', 'safari17.5'],
    minify: true,
    write: false,
    metafile: true,
  });
  for (const { path, contents } of outputFiles) publish(join(root, 'dist/dashboard', basename(path)), contents);
  return Object.keys(metafile.inputs);
}
