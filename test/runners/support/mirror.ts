import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFiles } from '../../support/sandbox.ts';

/** A package mirror on loopback that serves npm's protocol, Python's simple index and plain files. */
export async function startMirror(scratch) {
  const routes = new Map();
  const requests = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url, 'http://mirror').pathname);
    requests.push(path);
    const [type, body] = routes.get(path) ?? [];
    response.writeHead(body ? 200 : 404, { 'content-type': type ?? 'text/plain' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.closeAllConnections() ?? void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const serve = (path, body, type = 'application/octet-stream') => routes.set(path, [type, body]);
  const earlier = (path) => routes.get(path)?.[1];

  function archive(files, ...command) {
    const folder = mkdtempSync(join(scratch, 'package-'));
    writeFiles(folder, files);
    execFileSync(command[0], [...command.slice(1), 'archive', ...Object.keys(files)], { cwd: folder });
    return readFileSync(join(folder, 'archive'));
  }
  const within = (folder, files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
  const tar = (folder, files) => archive(within(folder, files), 'tar', '-czf');
  const zip = (files) => archive(files, 'python3', '-I', '-c', ZIP);

  return {
    url,
    serve,
    tar,
    zip,
    within,
    /** The paths that were asked for since the last call. */
    asked: () => requests.splice(0),

    npm(manifest, files = {}) {
      const { name, version } = manifest;
      const [path, body] = [
        `/${name}/-/${name}-${version}.tgz`,
        tar('package', { 'package.json': manifest, ...files }),
      ];
      serve(path, body);
      const dist = {
        tarball: url + path,
        shasum: digest('sha1', body),
        integrity: `sha512-${digest('sha512', body, 'base64')}`,
      };
      const versions = { ...JSON.parse(earlier(`/${name}`) ?? '{}').versions, [version]: { ...manifest, dist } };
      // Yarn holds back a version that is new.
      const time = Object.fromEntries(Object.keys(versions).map((each) => [each, '2020-01-01T00:00:00Z']));
      serve(`/${name}`, JSON.stringify({ name, time, 'dist-tags': { latest: version }, versions }), 'application/json');
    },

    wheel(name, version, files, entryPoints = '') {
      const info = within(`${name}-${version}.dist-info`, {
        METADATA: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
        WHEEL: 'Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
        'entry_points.txt': entryPoints,
        RECORD: '',
      });
      const record = Object.keys({ ...files, ...info }).map((path) => `${path},,\n`);
      const body = zip({ ...files, ...info, [`${name}-${version}.dist-info/RECORD`]: record.join('') });
      const [file, index] = [`${name}-${version}-py3-none-any.whl`, `/simple/${name}/`];
      serve(`/files/${file}`, body);
      const link = `<a href="/files/${file}#sha256=${digest('sha256', body)}">${file}</a>`;
      serve(index, (earlier(index) ?? '<!DOCTYPE html>') + link, 'text/html');
      return { [file]: body };
    },
  };
}

const ZIP = `import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for name in sys.argv[2:]: archive.write(name)`;

export const digest = (algorithm, body, encoding = 'hex') => createHash(algorithm).update(body).digest(encoding);
