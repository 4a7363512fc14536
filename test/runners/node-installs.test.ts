import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inferredProject } from './support/installs.ts';
import { NODE_MODULES } from './support/tools.ts';

const LOCKS = {
  npm: 'npm install --package-lock-only --ignore-scripts',
  pnpm: 'pnpm install --lockfile-only --ignore-scripts',
  yarn: 'yarn install --ignore-scripts',
  berry: 'yarn install --mode=update-lockfile',
};
const write = (path, text) => `node -e "fs.writeFileSync('${path}', ${text})"`;
const testOf = (...lines) =>
  `const { equal } = require('node:assert');\nrequire('node:test')('works', () => { ${lines.join('; ')} });`;

async function projectFor(manager) {
  const isBerry = manager === 'berry';
  const project = await inferredProject((url) =>
    isBerry
      ? { YARN_NPM_REGISTRY_SERVER: url, YARN_UNSAFE_HTTP_WHITELIST: '127.0.0.1' }
      : { npm_config_registry: url, ...(manager === 'yarn' && { YARN_REGISTRY: url }) },
  );
  const { mirror, box } = project;
  for (const major of [1, 2]) {
    const files = {
      'index.js': `module.exports = ${major};`,
      'cli.js': '#!/usr/bin/env node\nconsole.log(__dirname);',
    };
    mirror.npm({ name: 'count', version: `${major}.0.0`, bin: { count: 'cli.js' } }, files);
  }
  mirror.npm({
    name: 'esbuild',
    version: '1.0.0',
    scripts: { postinstall: write('index.js', "'exports.built = true'") },
  });
  const generate = write('index.js', "fs.readFileSync(process.env.INIT_CWD + '/schema.js')");
  mirror.npm({ name: 'generator', version: '1.0.0', scripts: { postinstall: generate } });
  if (isBerry) {
    box.install('yarn', join(NODE_MODULES, 'yarn-berry/bin/yarn.js'));
    await project.commit({ '.yarnrc.yml': 'nodeLinker: node-modules\nenableScripts: true\nenableTelemetry: false\n' });
  }
  return project;
}

const manifest = (dependencies, scripts = {}, more = {}) => ({
  name: 'app',
  version: '1.0.0',
  private: true,
  dependencies,
  scripts: { test: 'count && node --test', ...scripts },
  pnpm: { onlyBuiltDependencies: ['esbuild', 'generator'] },
  ...more,
});

describe.each(Object.keys(LOCKS))('%s', (manager) => {
  test('installs once for each set of dependencies, and nothing that a check left is kept', async () => {
    const { commit, check, mirror } = await projectFor(manager);
    const files = (version) => ({
      'package.json': manifest({ count: version, esbuild: '1.0.0' }),
      'a.test.js': testOf(
        "equal(require('count'), require('./wanted.js'))",
        "equal(require('esbuild').built, true)",
        "require('fs').writeFileSync(require.resolve('count'), 'module.exports = 2;')",
      ),
    });
    await commit({ ...files('1.0.0'), 'wanted.js': 'module.exports = 1;' }, LOCKS[manager]);
    expect((await check('passed')).reused).toEqual([]);

    await commit({ 'wanted.js': 'module.exports = 2;' });
    const second = await check('checks_failed');
    expect(second.reused).not.toEqual([]);
    expect(second.ran).toEqual(manager === 'berry' ? ['yarn install --immutable'] : []);
    expect(second.logs).toContain('/job-x/check/node_modules/');
    expect(mirror.asked().filter((path) => path.endsWith('.tgz'))).toEqual([]);

    await commit(files('2.0.0'), LOCKS[manager]);
    expect((await check('passed')).reused).toEqual([]);
  });

  test("runs the project's scripts, and a dependency's that reads the project, on every tree", async () => {
    const { commit, check } = await projectFor(manager);
    const sources = (text) => ({
      'schema.js': `module.exports = '${text}';`,
      'source.js': `module.exports = '${text}';`,
      'a.test.js': testOf(
        `equal(require('generator'), '${text}')`,
        `equal(require('./node_modules/.made.js'), '${text}')`,
      ),
    });
    const postinstall = write('node_modules/.made.js', "fs.readFileSync('source.js'), { flag: 'wx' }");
    const dependencies = { count: '1.0.0', generator: '1.0.0' };
    await commit({ ...sources('one'), 'package.json': manifest(dependencies, { postinstall }) }, LOCKS[manager]);
    await check('passed');
    await commit(sources('two'));
    expect((await check('passed')).reused).not.toEqual([]);
  });

  test('tests each package of a workspace against the others as they are, and installs anew for a local one', async () => {
    const { commit, check } = await projectFor(manager);
    const lib = manager === 'pnpm' ? 'workspace:*' : '1.0.0';
    const versions = (built, local) => ({
      'packages/lib/source.js': `module.exports = ${built};`,
      'local/index.js': `module.exports = ${local};`,
      'packages/app/a.test.js': testOf(`equal(require('lib'), ${built})`, `equal(require('local'), ${local})`),
    });
    const postinstall = write('index.js', "fs.readFileSync('source.js')");
    const files = {
      'package.json': { private: true, workspaces: ['packages/*'] },
      ...(manager === 'pnpm' && { 'pnpm-workspace.yaml': 'packages: [packages/*]' }),
      'local/package.json': { name: 'local', version: '1.0.0' },
      'packages/lib/package.json': { name: 'lib', version: '1.0.0', scripts: { postinstall } },
      'packages/app/package.json': manifest({ count: '1.0.0', lib, local: 'file:../../local' }),
    };
    await commit({ ...files, ...versions(1, 1) }, LOCKS[manager]);
    await check('passed');
    await commit(versions(2, 1));
    expect((await check('passed')).reused).not.toEqual([]);
    await commit(versions(2, 2), manager === 'berry' ? LOCKS.berry : undefined);
    expect((await check('passed')).reused).toEqual([]);
  });
});
