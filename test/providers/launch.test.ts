import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { installReplay } from './replays.ts';
import { configFor, describeJob } from './run-agent.ts';

async function launch(kind, userFiles, job) {
  const box = sandbox();
  installReplay(box, kind, 'finishes');
  writeFiles(box.userHome, userFiles);
  const { agent, run } = await describeJob(box, configFor(kind), job);
  return agent.launch(run);
}

const overrides = ({ args }) => parse(args.filter((_, index) => args[index - 1] === '-c').join('\n'));

test("Codex keeps the user's model and sign-in store, and none of their servers, permissions or secrets", async () => {
  const config = `\ufeff# Mine\r
model = "big"\r
model_provider = "my.proxy"
cli_auth_credentials_store = "keyring"
sandbox_mode = "danger-full-access"
[mcp_servers.dev_triangle]
command = "dev-triangle"
[model_providers."my.proxy"]
base_url = 'https://proxy.example/v1'
query_params = { api-version = "1" }
experimental_bearer_token = "private"
http_headers = { Authorization = "private" }
`;
  const settings = overrides(await launch('codex', { '.codex/config.toml': config }));
  expect(settings).toMatchObject({
    model: 'big',
    cli_auth_credentials_store: 'keyring',
    sandbox_mode: 'workspace-write',
  });
  expect(Object.keys(settings.mcp_servers)).toEqual(['dev-triangle-report']);
  expect(settings.model_providers).toEqual({
    'my.proxy': { base_url: 'https://proxy.example/v1', query_params: { 'api-version': '1' } },
  });
});

test('a broken Codex configuration is named, and not quoted', async () => {
  const error = await launch('codex', { '.codex/config.toml': 'token = "private' }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: 'invalid_config',
    message: expect.stringContaining('config.toml, line 1'),
  });
  expect(error.message).not.toContain('private');
});

test('Gemini is given no at sign that it would take for a file', async () => {
  const { stdin } = await launch('gemini', {}, { brief: '@.env and a\\@b' });
  expect(stdin).toContain('\\@.env and a\\\\@b');
  expect(stdin).not.toMatch(/(?<!\\)@/);
});
