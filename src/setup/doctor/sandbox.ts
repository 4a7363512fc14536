import type { Runtime } from '../../system/runtime.ts';
import { detectSandbox } from '../../workspaces/sandbox/detect.ts';
import { readSandboxSetting } from '../../workspaces/sandbox/setting.ts';
import { type Check, ok, warn } from './check.ts';

const UNCONFINED = 'Agents and checks can write whatever you can.';

export async function checkSandbox(name: string, runtime: Runtime): Promise<Check> {
  const { isOn, write, read, profilePath } = await readSandboxSetting(runtime);
  if (!isOn) return warn(name, `It is switched off. ${UNCONFINED}`, `Remove "sandbox": false from ${profilePath}.`);
  const found = await detectSandbox(runtime.env);
  if ('problem' in found) return warn(name, `${found.problem} ${UNCONFINED}`, found.fix);
  const widened = [...write.map((path) => `writing ${path}`), ...read.map((path) => `reading ${path}`)];
  return ok(name, widened.length > 0 ? `${found.bwrap}; the profile allows ${widened.join(', ')}` : found.bwrap);
}
