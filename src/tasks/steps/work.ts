import { required } from '../../base/errors.ts';
import { attemptOf } from '../../core/rounds.ts';
import { loadProvider } from '../../providers/registry.ts';
import type { TaskStep } from '../step.ts';
import { workInCloud } from './work-in-cloud.ts';
import { workLocally } from './work-locally.ts';

export const workStep: TaskStep = async (claim, task) => {
  const provider = await loadProvider(required(attemptOf(task).worker, 'worker').kind);
  return provider.runs === 'locally' ? workLocally(claim, task) : workInCloud(claim, task, provider);
};
