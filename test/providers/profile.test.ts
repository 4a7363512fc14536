import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { activeProfile, loadProfile, resolveProvider } from '../../src/providers/profile.ts';
import { profileJsonSchema } from '../../src/providers/profile-schema.ts';
import { SHIPPED_PROFILES } from '../../src/system/profile-file.ts';
import { PROJECT, sandbox, writeFiles } from '../support/index.ts';

const MINE = { schemaVersion: 1, name: 'mine', orchestrator: 'claude', worker: 'codex', verifier: 'none' };
const CLEAN = JSON.stringify(MINE, null, 2);

function load(content) {
  const box = sandbox();
  writeFiles(box.home, { 'profile.json': content });
  return loadProfile(box.runtime());
}

test('the variable overrides the saved profile, which overrides the default', async () => {
  const box = sandbox();
  const inForce = async () => {
    const { profile, source } = await activeProfile(box.runtime());
    return [profile.name, source];
  };
  expect(await inForce()).toEqual(['installed-agents', 'default']);
  box.profile({ name: 'saved' });
  expect(await inForce()).toEqual(['saved', 'saved']);
  box.env.DEV_TRIANGLE_PROFILE = ' Claude-Only ';
  expect(await inForce()).toEqual(['claude-only', 'environment']);
  writeFiles(box.root, { 'mine.json': MINE });
  box.env.DEV_TRIANGLE_PROFILE = join(box.root, 'mine.json');
  expect(await inForce()).toEqual(['mine', 'environment']);
});

test('a variable that names nothing is an error that lists the shipped profiles', async () => {
  const box = sandbox({ DEV_TRIANGLE_PROFILE: 'codex-jules' });
  box.profile({});
  await expect(loadProfile(box.runtime())).rejects.toThrow(/"codex-jules".*claude-only.*codex-jules-antigravity/);
});

test.each(SHIPPED_PROFILES)('%s has the roles that its name says', async (name) => {
  const { orchestrator, worker, verifier } = await loadProfile(sandbox({ DEV_TRIANGLE_PROFILE: name }).runtime());
  const [first, second, third] = name.split(/-(?!cloud)/);
  expect([orchestrator, worker, verifier]).toEqual(second === 'only' ? [first, first, first] : [first, second, third]);
});

test('profiles/ holds the shipped profiles and their current JSON Schema', () => {
  const folder = join(PROJECT, 'profiles');
  expect(readdirSync(folder).sort()).toEqual([...SHIPPED_PROFILES, 'profile.schema'].map((n) => `${n}.json`).sort());
  expect(JSON.parse(readFileSync(join(folder, 'profile.schema.json'), 'utf8'))).toEqual(profileJsonSchema());
});

test.each([
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['comments and a trailing comma', `// mine\n${CLEAN.replace('"none"', '"none", /* for now */')}`],
  ['other case', { SchemaVersion: 1, Name: 'mine', ORCHESTRATOR: 'Claude', worker: 'Codex ', verifier: 'None' }],
])('a profile with %s reads like a clean one', async (_, content) => {
  expect(await load(content)).toEqual({ ...MINE, maxParallel: 4, providers: {} });
});

test.each([
  [
    { worker: 'codx' },
    /worker: "codx" cannot be the worker \(allowed: jules, openai-cloud, cursor-cloud, antigravity, codex, claude, gemini, opencode, copilot, qwen\)/,
  ],
  [{ worker: 'none' }, /worker: "none" cannot be/],
  [{ worker: 'command' }, /worker: "command" cannot be/],
  [{ worker: 'constructor' }, /worker: "constructor" cannot be/],
  [{ verifier: 'jules' }, /verifier: "jules" cannot be the verifier \(allowed: antigravity, .*none\)/],
  [{ verifier: undefined }, /verifier is required/],
  [{ orchestrator: 'cursor' }, /orchestrator: .*"codex"\|"claude"\|"gemini"\|"other"/],
  [{ schemaVersion: 2 }, /schemaVersion: .*expected 1/],
  [{ verifer: 'codex' }, /unknown key verifer \(allowed: .*verifier/],
  [{ maxParallel: 0 }, /maxParallel: .*>=1/],
  [{ providers: { x: { kind: 'aider' } } }, /providers\.x\.kind: .*"command"/],
  [{ providers: { x: { kind: 'command' } } }, /providers\.x\.command: the kind command needs one/],
  [{ providers: { x: { kind: 'command', command: 'x --yes' } } }, /providers\.x\.command: must be a list/],
  [{ providers: { x: { kind: 'command', command: ['x'], model: 'm' } } }, /providers\.x\.model: not for the kind/],
  [{ providers: { None: { kind: 'codex' } } }, /providers\.None: this name is taken/],
  [{ providers: { x: { kind: 'acp' } } }, /providers\.x\.command: the kind acp needs one/],
  [{ providers: { x: { kind: 'codex' }, X: { kind: 'claude' } } }, /providers\.X: this name is taken/],
])('%j is refused with the key and what it allows', async (fields, message) => {
  await expect(load({ ...MINE, ...fields })).rejects.toMatchObject({
    code: 'invalid_profile',
    message: expect.stringMatching(message),
  });
});

test.each([
  ['a key given twice', CLEAN.replace('"worker"', '"worker": "claude", "worker"'), /"worker" is given twice/],
  ['an empty file', '', /the file is empty/],
  ['a cut file', CLEAN.slice(0, 40), /line 3/],
  ['endless nesting', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, /nested too deeply/],
  ['a file past the limit', ' '.repeat(2 ** 19), /over the limit/],
])('%s is an error, never a reason to use the default', async (_, content, message) => {
  await expect(load(content)).rejects.toThrow(message);
});

test('a value written where a variable name belongs is refused and not repeated', async () => {
  const error = await load({ ...MINE, providers: { x: { kind: 'codex', env: ['KEY=hunter2'] } } }).catch((e) => e);
  expect(error.message).toMatch(/providers\.x\.env\[0\]: must be the name of a variable/);
  expect(error.message).not.toContain('hunter2');
});

test('a definition takes the place of the built-in provider of its name, in any case', async () => {
  const profile = await load({ ...MINE, providers: { Codex: { kind: 'codex', model: 'small' } } });
  expect(resolveProvider(profile, 'worker')).toEqual({ name: 'Codex', kind: 'codex', model: 'small', env: [] });
  expect(resolveProvider(profile, 'verifier')).toBeUndefined();
  expect(resolveProvider(profile, 'verifier', 'gemini')).toEqual({ name: 'gemini', kind: 'gemini', env: [] });
  expect(() => resolveProvider(profile, 'verifier', 'jules')).toThrow(expect.objectContaining({ code: 'wrong_role' }));
  expect(() => resolveProvider(profile, 'worker', 'aider')).toThrow(/Choose one of Codex, jules/);
});

test("a program's relative path counts from the profile's folder", async () => {
  const box = sandbox();
  box.profile({
    providers: { a: { kind: 'command', command: ['./bin/a', './b'] }, b: { kind: 'command', command: ['b'] } },
  });
  const { providers } = await loadProfile(box.runtime());
  expect([providers.a.command, providers.b.command]).toEqual([[join(box.home, 'bin', 'a'), './b'], ['b']]);
});
