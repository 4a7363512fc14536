import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { controlPlane, delegated, NODE_PROJECT, released, settled, suiteFile } from '../support/tasks.ts';
import { serve } from './support.ts';

const filler = 'unchanged\n'.repeat(20);

test("no secret shows in a file's context or between rounds, though this process never knew it", async () => {
  const [pasted, inContext, ofTheProfile] = ['9f3', '7c1', '5e8'].map(
    (start) => `${start}a41d07be2c6f58a90d3e71b4c2f6`,
  );
  const box = sandbox({ SHOP_API_KEY: ofTheProfile });
  const { repo, server } = await controlPlane(box, {
    keys: ['SHOP_API_KEY'],
    files: {
      ...NODE_PROJECT,
      '.dev-triangle/verify.json': suiteFile(['node sum.js'], { copy: ['.env'] }),
      '.gitignore': '/.env\n',
      'deploy/.env': `DB_PASSWORD=${inContext}\n${filler}`,
      'pay.js': `// ${ofTheProfile}\n${filler}`,
    },
    work: [
      { shell: `echo PORT=1 >> deploy/.env && echo "const key = '${pasted}';" >> pay.js` },
      { shell: 'grep -v "const key" pay.js > kept; mv kept pay.js; echo "// paid" >> pay.js' },
    ],
  });
  writeFiles(repo, { '.env': `PAYMENTS_API_KEY=${pasted}\n` });
  const first = await delegated(server, repo, { maxRepairs: 0 });
  await server.call('task_reply', { jobId: first.id, message: 'Take it out' });
  await settled(server, first.id);
  await released(box, first.id);
  writeFiles(repo, { '.env': null });

  const ui = await serve(box);
  const read = async (query) => {
    const { files } = await ui.get(`/api/jobs/${first.id}/files?${query}`);
    const contents = await Promise.all(files.map(({ id }) => ui.get(`/api/jobs/${first.id}/files/${id}?${query}`)));
    return contents.map(({ hunks }) => hunks[0].text.replaceAll(' unchanged\n', ''));
  };
  expect(await read(`since=${first.diff.tree}`)).toEqual([" // [REDACTED]\n-const key = '[REDACTED]';\n+// paid\n"]);
  expect(await read('')).toEqual([' DB_PASSWORD=[REDACTED]\n+PORT=1\n', ' // [REDACTED]\n+// paid\n']);
});

test('only the changes of a task can be read, the stored patch stands in for a lost repository, and a long question is whole', async () => {
  const question = `Which way? ${'Think it over. '.repeat(300)}Left or right?`;
  const { box, repo, server } = await controlPlane(sandbox(), {
    work: [{ write: { 'a.txt': 'one\n' } }, { report: `status: needs_input\n\n## Summary\n${question}` }],
  });
  const { id } = await delegated(server, repo);
  const ui = await serve(box);
  const refusal = async (path) => (await ui.get(`/api/jobs/${id}/${path}`)).code;
  expect(await refusal(`files?tree=${box.git(repo, 'rev-parse', 'HEAD^{tree}')}`)).toBe('stale');
  expect(await refusal('files?since=HEAD')).toBe('stale');
  expect(await refusal(`files/${box.git(repo, 'rev-parse', 'HEAD:sum.js')}`)).toBe('not_found');

  await server.call('task_reply', { jobId: id, message: 'More' });
  expect(await settled(server, id)).toMatchObject({ reason: 'question' });
  expect((await ui.get(`/api/jobs/${id}`)).job.detail).toContain(question);

  await released(box, id);
  renameSync(repo, `${repo}-moved`);
  const { files } = await ui.get(`/api/jobs/${id}/files`);
  expect((await ui.get(`/api/jobs/${id}/files/${files[0].id}`)).hunks).toMatchObject([{ text: '+one\n' }]);
});
