import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../support/sandbox.ts';
import { outsidePid } from './process-note.mjs';

/** Puts the scripted ACP agent (acp-agent.mjs) on the sandbox's PATH under this name. */
export function installAcpAgent(box, script, name = 'some-agent') {
  const path = join(box.root, `${name}.json`);
  writeFileSync(path, JSON.stringify(script));
  box.install(name, join(PROJECT, 'test/fakes/acp-agent.mjs'), path);
  const entries = () =>
    (existsSync(`${path}.log`) ? readFileSync(`${path}.log`, 'utf8').split('\n').slice(0, -1) : []).map(JSON.parse);
  const received = (method) => entries().flatMap((entry) => (entry.method === method ? [entry.params] : []));
  return {
    provider: { kind: 'acp', command: [name] },
    /** The parameters of each call of a method. `answer` has our answers to its requests, and `hold` its pauses. */
    received,
    calls: () => entries().flatMap(({ method }) => /^session\/(.+)/.exec(method)?.[1] ?? []),
    prompts: () => received('session/prompt').map(({ prompt }) => prompt[0].text),
    pids: () => received('start').map((note) => outsidePid(note, box.userHome)),
    release: (hold) => writeFileSync(`${path}.${hold}`, ''),
  };
}
