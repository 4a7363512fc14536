import { loadProvider } from '../../providers/registry.ts';
import { recorded, type Step } from '../machine.ts';
import { workInCloud } from './work-in-cloud.ts';
import { workLocally } from './work-locally.ts';

export const workStep: Step = async (claim, task) => {
  const provider = await loadProvider(recorded(task.worker, 'worker').kind);
  return provider.runs === 'locally' ? workLocally(claim, task) : workInCloud(claim, task, provider);
};
